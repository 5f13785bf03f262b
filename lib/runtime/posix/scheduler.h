#pragma once

#include <map>
#include <optional>
#include <vector>

#include "runtime/clock.h"

namespace klog::posix {

// The real Clock, and the work that a turn of the loop does after its I/O events. Alarms cost no system call:
// the earliest is the timeout of the loop's wait.
// Threads: the loop only.
class Scheduler final : public Clock {
 public:
  Instant now() override { return std::chrono::steady_clock::now(); }
  Timestamp wall_time() override;
  void defer(Callback<> task) override { deferred_.push_back(std::move(task)); }
  Alarm set_alarm(Instant when, Callback<> task) override;
  void cancel(Alarm alarm) override { alarms_.extract(alarm); }

  // Runs after the deferred tasks, so that what they send leaves with the rest.
  void defer_write(Callback<> task) { writes_.push_back(std::move(task)); }

  // How long the loop may sleep; none means until something happens.
  std::optional<Duration> idle_time();
  void finish_turn();
  void drop_all();

 private:
  void ring_alarms();
  void run_all(std::vector<Callback<>>& tasks);

  std::map<Alarm, Callback<>> alarms_;
  std::uint64_t next_sequence_ = 0;
  std::vector<Callback<>> deferred_, writes_, running_;
};

}  // namespace klog::posix
