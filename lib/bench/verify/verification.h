#pragma once

#include "bench/meter.h"
#include "bench/verify/fault_injector.h"
#include "bench/verify/plan.h"
#include "bench/verify/workload.h"
#include "client/blocking.h"

namespace klog::bench {

// Runs one plan against a cluster: the load and its faults, the healing, and a last read of everything.
// Threads: one calls run(); any may call stop() and progress().
class Verification {
 public:
  Verification(VerifyPlan plan, client::Settings settings, VerifyObserver observer);

  // Unless there is a finding, it fails if the history could not be completed or proves nothing. However it ends, it
  // has tried to heal its faults.
  Result<VerifyReport> run();
  // Ends the load early, and the checks go on. At any other time, or called twice, it ends the run with `cancelled`.
  void stop() {
    ++stops_;
    thread_.interrupt();
  }
  text::Reading progress() const { return meter_.reading(); }
  // The temporary topic if it is still there: as evidence, or because it could not be deleted.
  const std::optional<std::string>& leftover() const { return leftover_; }

 private:
  Status verify(const client::TopicInfo& topic);
  Status prepare_faults();
  Status drive_load();
  void note_duration();
  Status inflict_round(const Round& round);
  bool load_outlasts(Duration time);
  void tell(std::optional<Strike> strike);
  Status drain(const client::TopicInfo& topic);
  Result<client::Positions> mark_ends(const client::TopicInfo& topic);
  Status read_everything(const client::TopicInfo& topic, const client::Positions& starts);
  Status judge(const Status& completed);
  Status check_substance() const;
  Status check_coverage() const;
  void end_workload();
  void clean_up(bool keep_topic);

  // Whether `condition`, which runs on the loop, came to hold within `limit`.
  Result<bool> await(Duration limit, const std::function<bool()>& condition);
  Error stuck(std::string_view what);

  VerifyPlan plan_;
  client::Settings settings_;
  VerifyObserver observer_;
  client::LoopThread thread_;
  client::BlockingAdmin admin_;
  std::uint64_t run_id_ = 0;
  std::atomic<int> stops_ = 0;
  Meter meter_;
  VerifyReport report_;
  std::optional<std::string> leftover_;
  std::optional<FaultInjector> injector_;
  std::optional<Schedule> schedule_;
  Instant start_;

  // The loop's, for as long as there is a workload.
  std::optional<History> history_;
  std::optional<Workload> workload_;
  std::optional<Timer> end_of_load_;
};

}  // namespace klog::bench
