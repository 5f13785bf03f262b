#pragma once

#include <memory>

#include "base/callback.h"
#include "base/result.h"
#include "runtime/runtime.h"

namespace klog {

// The real Runtime: one thread in epoll, POSIX files, worker threads that start on first use, and a log on stderr.
// Destroy all that was given its Runtime first. The destructor waits for running jobs and drops the rest.
// Threads: "the loop" is the thread inside run(), or the owner's while none is. Only post() and stop() are for any.
class EventLoop {
 public:
  // For main(): survives SIGPIPE, raises the limit on open files, and tunes malloc. libklog is a guest in its process
  // and does none of this; its loops run on threads that take no signals.
  static void prepare_process();

  // Fails if the process is out of descriptors. The constructor aborts then, so it is only for our own programs.
  static Result<std::unique_ptr<EventLoop>> open();
  EventLoop();
  ~EventLoop();

  // Moves accepting to a thread, and the reading and writing of sockets to so many more. With 0 the loop does both.
  // Call it at most once, before the network is used. Every callback still runs on the loop.
  Status start_network_threads(std::size_t processors);

  Runtime runtime();

  // Handles events until stop(), and sleeps when there are none. It may be called again afterwards.
  void run();
  // Ends run() after the present turn, whose deferred tasks and sends still happen. Before run(), it ends the next.
  void stop();
  // Runs `task` on the loop. Tasks from one thread run in order.
  void post(Callback<> task);
  // From now on the signal does not end the process: it runs `handler` on the loop.
  void on_signal(int signal, Callback<> handler);

 private:
  struct Parts;
  explicit EventLoop(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace klog
