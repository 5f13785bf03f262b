#pragma once

#include <cstdint>
#include <optional>

#include "base/callback.h"
#include "base/ids.h"
#include "base/time.h"

namespace klog {

// Time, and the order of work on the loop.
// Threads: the loop only.
class Clock {
 public:
  struct Alarm {
    Instant when;
    std::uint64_t sequence;  // Alarms for one instant ring in the order in which they were set.
    auto operator<=>(const Alarm&) const = default;
  };

  virtual ~Clock() = default;

  virtual Instant now() = 0;
  virtual Timestamp wall_time() = 0;

  // Runs `task` after the events that are ready now and before the loop sleeps, which is how work is batched.
  // Tasks run in order. Guard them with a Lifetime.
  virtual void defer(Callback<> task) = 0;

  // What Timer is made of. Cancelling an alarm that has rung does nothing.
  virtual Alarm set_alarm(Instant when, Callback<> task) = 0;
  virtual void cancel(Alarm alarm) = 0;
};

// At most one pending call, which starting again replaces and destruction cancels. The call may destroy the timer.
class Timer {
 public:
  explicit Timer(Clock& clock) : clock_{clock} {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { cancel(); }

  void at(Instant when, Callback<> task) {
    cancel();
    alarm_ = clock_.set_alarm(when, [this, task = std::move(task)]() mutable {
      alarm_.reset();
      task();
    });
  }
  void after(Duration delay, Callback<> task) { at(clock_.now() + delay, std::move(task)); }
  // At the next multiple of `interval`. Periodic work that is timed so shares its wake-ups, and an idle process pays
  // for little else.
  void on_beat(Duration interval, Callback<> task) {
    const Instant now = clock_.now();
    at(now + interval - now.time_since_epoch() % interval, std::move(task));
  }
  void cancel() {
    if (alarm_) clock_.cancel(*std::exchange(alarm_, std::nullopt));
  }

  bool pending() const { return alarm_.has_value(); }
  std::optional<Instant> deadline() const { return alarm_ ? std::optional{alarm_->when} : std::nullopt; }

 private:
  Clock& clock_;
  std::optional<Clock::Alarm> alarm_;
};

// A task that runs once at the end of the loop's turn, however often it was asked for. Destruction cancels it.
class Deferred {
 public:
  Deferred(Clock& clock, Callback<> task) : clock_{clock}, task_{std::move(task)} {}

  void request() {
    if (std::exchange(requested_, true)) return;
    clock_.defer(lifetime_.guard([this] {
      requested_ = false;
      task_();
    }));
  }

 private:
  Clock& clock_;
  Callback<> task_;
  bool requested_ = false;
  Lifetime lifetime_;
};

}  // namespace klog
