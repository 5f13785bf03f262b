#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/posix/mailbox.h"
#include "runtime/workers.h"

namespace klog::posix {

// A thread starts when a job first finds none idle in its lane, and the lane has room for one.
class ThreadWorkers final : public Workers {
 public:
  explicit ThreadWorkers(Mailbox& mailbox) : mailbox_{mailbox} {}
  ~ThreadWorkers() override { stop(); }

  void submit(Lane lane, Callback<> job, Callback<> done) override;
  // Waits for the jobs that are running, and drops the others, now and later.
  void stop();

 private:
  struct Task {
    Callback<> job, done;
  };
  struct Worker {
    std::condition_variable wake;
    std::deque<Task> tasks;
    std::size_t idle = 0;
    std::vector<std::thread> threads;
  };

  void work(Worker& worker);

  Mailbox& mailbox_;
  std::mutex mutex_;  // Guards `stopping_` and every worker's `tasks` and `idle`.
  bool stopping_ = false;
  std::map<Lane, Worker> workers_;
};

}  // namespace klog::posix
