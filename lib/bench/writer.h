#pragma once

#include <memory>
#include <string>

#include "bench/meter.h"
#include "bench/plan.h"
#include "client/loop_thread.h"
#include "client/producer.h"

namespace klog::bench {

// In Mode::latency each record has this header, which holds its run's id and the time at which it was meant to be sent.
inline constexpr std::string_view send_time_header = "klog-bench";
std::optional<Instant> intended_send_of(const record::Record& record, std::uint64_t run_id);

// One producer's share of a plan's load, on a thread of its own. It sends no more after a record has failed.
//
// With a rate, a record's time runs from its place in the schedule, however late it really leaves. A stall is thus
// charged to every record that it delays, and not only to the few that were in flight.
// Threads: one caller.
class Writer {
 public:
  struct Share {
    std::string topic;
    std::size_t index = 0;  // Among the plan's producers.
    std::uint64_t run_id = 0;
    Meter* meter = nullptr;  // Told of acknowledged records. It must outlive the writer.
  };

  Writer(const Plan& plan, const client::Settings& settings, Share share);
  ~Writer();

  // `done` runs on the writer's thread, once all its records are reported.
  void start(Instant start, Callback<> done);
  // So far.
  Tally tally();

 private:
  class Load;
  client::LoopThread thread_;
  std::unique_ptr<Load> load_;
};

}  // namespace klog::bench
