#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "runtime/posix/mailbox.h"
#include "runtime/workers.h"

namespace klog::posix {

// One thread for each lane, started by its first job.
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
    std::thread thread;
  };

  void work(Worker& worker);

  Mailbox& mailbox_;
  std::mutex mutex_;  // Guards `stopping_` and every worker's tasks.
  bool stopping_ = false;
  std::map<Lane, Worker> workers_;
};

}  // namespace klog::posix
