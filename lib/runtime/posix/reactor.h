#pragma once

#include <atomic>
#include <memory>

#include "base/result.h"
#include "runtime/posix/mailbox.h"
#include "runtime/posix/poller.h"
#include "runtime/posix/scheduler.h"

namespace klog::posix {

// What a thread that sleeps in epoll is made of.
// Threads: the one inside run(). Any may use the mailbox and call stop().
class Reactor {
 public:
  // Fails if the process is out of descriptors.
  static Result<std::unique_ptr<Reactor>> open();
  Reactor(Descriptor epoll, Descriptor bell);

  // Handles events until stop(), and finishes the turn.
  void run();
  void stop();
  // Pending tasks may own connections and timers, so this must come while all that they use is still there.
  void drop_tasks();

  Poller poller;
  Scheduler scheduler;
  const std::shared_ptr<Mailbox> mailbox;

 private:
  Watch mail_watch_;
  std::atomic<bool> stop_requested_ = false;
};

// Carries tasks to another reactor, in order. Those of one turn travel together, and wake it once.
// Threads: the sender's only.
class Courier {
 public:
  Courier(Reactor& from, Reactor& to) : from_{from.scheduler}, to_{*to.mailbox} {}

  void post(Callback<> task);
  // Does not wait for the end of the turn.
  void flush();

 private:
  Scheduler& from_;
  Mailbox& to_;
  std::vector<Callback<>> parcel_;
  Lifetime lifetime_;
};

}  // namespace klog::posix
