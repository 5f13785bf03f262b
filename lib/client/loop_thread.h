#pragma once

#include <algorithm>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "base/result.h"
#include "runtime/runtime.h"

namespace klog {
class EventLoop;
}

namespace klog::client {

// When a blocking call that may take `limit` must end.
class Deadline {
 public:
  explicit Deadline(Duration limit) : end_{now() + limit} {}

  Duration left() const { return std::max(end_ - now(), Duration{}); }

 private:
  static Instant now() { return std::chrono::steady_clock::now(); }

  Instant end_;
};

// The thread on which blocking clients do their work, so that a slow caller never stalls their connections.
// Any number may share one, which must outlive them. It takes no signals.
// Threads: any, but not a signal handler.
class LoopThread {
 public:
  LoopThread();
  explicit LoopThread(std::unique_ptr<EventLoop> loop);
  ~LoopThread();

  // From now until resume(), calls of its clients that wait, or would have to, fail with `cancelled`.
  // What they started goes on.
  void interrupt();
  void resume();

  // The rest is what the blocking clients are made of.

  // To be used only in tasks.
  Runtime runtime();
  void post(Callback<> task);
  // Returns when the task has run, interrupted or not.
  void run(Callback<> task);

  // Guards all that callers share with the loop.
  std::unique_lock<std::mutex> lock() { return std::unique_lock{mutex_}; }
  // Has waiting callers look at their conditions again.
  void notify() { changed_.notify_all(); }
  // Under the lock.
  Status check_interruption() const { return interrupted_ ? fail(ErrorCode::cancelled, "interrupted") : Status{}; }
  // Until `ready` holds or the time is up.
  Status wait(std::unique_lock<std::mutex>& lock, const std::function<bool()>& ready, Duration limit = forever);

  // Runs `start(done)` on the loop, and waits for the result that `done` is given.
  template <class T>
  Result<T> call(Callback<Callback<Result<T>>> start) {
    auto outcome = std::make_shared<std::optional<Result<T>>>();
    post([this, outcome, start = std::move(start)]() mutable {
      start([this, outcome](Result<T> result) {
        const auto held = lock();
        *outcome = std::move(result);
        notify();
      });
    });
    auto held = lock();
    KLOG_TRY(wait(held, [&] { return outcome->has_value(); }));
    return std::move(**outcome);
  }

 private:
  std::unique_ptr<EventLoop> loop_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool interrupted_ = false;
  std::thread thread_;
};

}  // namespace klog::client
