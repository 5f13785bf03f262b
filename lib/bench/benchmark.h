#pragma once

#include "bench/meter.h"
#include "bench/plan.h"
#include "client/blocking.h"

namespace klog::bench {

// Runs one plan against a cluster.
// Threads: one calls run(); any may call stop() and progress().
class Benchmark {
 public:
  Benchmark(Plan plan, client::Settings settings);

  // Records that fail are counted in the report. A temporary topic is deleted in any case, if the cluster allows it.
  Result<Report> run();
  // Has run() report what it has measured so far, or fail with `cancelled` if it has not begun to measure.
  void stop() { thread_.interrupt(); }
  text::Reading progress() const { return meter_.reading(); }
  // The temporary topic, if it could not be deleted.
  const std::optional<std::string>& leftover() const { return leftover_; }

 private:
  class Writers;

  Status measure(const client::TopicInfo& topic, Report& report);
  void measure_writing(const Plan& plan, Report& report);
  Status measure_reading(const client::TopicInfo& topic, Report& report);
  Status measure_round_trips(const client::TopicInfo& topic, Report& report);

  Plan plan_;
  client::Settings settings_;
  client::LoopThread thread_;
  client::BlockingAdmin admin_;
  std::uint64_t run_id_ = 0;
  Meter meter_;
  std::optional<std::string> leftover_;
};

}  // namespace klog::bench
