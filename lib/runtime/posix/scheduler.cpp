#include "runtime/posix/scheduler.h"

#include "runtime/posix/process.h"

namespace klog::posix {
namespace {

// A short chain of tasks that defer each other ends within the turn; an endless one lets I/O in between.
constexpr int task_rounds_per_turn = 4;

}  // namespace

Timestamp Scheduler::wall_time() { return posix::wall_time(); }

Clock::Alarm Scheduler::set_alarm(Instant when, Callback<> task) {
  const Alarm alarm{.when = when, .sequence = next_sequence_++};
  alarms_.emplace(alarm, std::move(task));
  return alarm;
}

std::optional<Duration> Scheduler::idle_time() {
  if (!deferred_.empty() || !writes_.empty()) return Duration{};
  if (alarms_.empty()) return std::nullopt;
  const Instant present = now();
  return std::max(alarms_.begin()->first.when, present) - present;
}

void Scheduler::finish_turn() {
  ring_alarms();
  for (int round = 0; round < task_rounds_per_turn && !deferred_.empty(); ++round) run_all(deferred_);
  run_all(writes_);
}

// An alarm that is set meanwhile waits for the next turn, even if it is due.
void Scheduler::ring_alarms() {
  if (alarms_.empty()) return;
  const Instant present = now();
  const std::uint64_t first_new = next_sequence_;
  while (!alarms_.empty() && alarms_.begin()->first.when <= present && alarms_.begin()->first.sequence < first_new) {
    alarms_.extract(alarms_.begin()).mapped()();
  }
}

void Scheduler::run_all(std::vector<Callback<>>& tasks) {
  running_.swap(tasks);
  for (Callback<>& task : running_) std::exchange(task, nullptr)();
  running_.clear();
}

// What a task owns may set or cancel alarms as it is destroyed.
void Scheduler::drop_all() {
  while (!alarms_.empty() || !deferred_.empty() || !writes_.empty()) {
    const auto alarms = std::exchange(alarms_, {});
    const auto deferred = std::exchange(deferred_, {}), writes = std::exchange(writes_, {});
  }
}

}  // namespace klog::posix
