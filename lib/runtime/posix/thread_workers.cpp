#include "runtime/posix/thread_workers.h"

#include <array>

#include "runtime/posix/signals.h"

namespace klog::posix {

void ThreadWorkers::submit(Lane lane, Callback<> job, Callback<> done) {
  static constexpr std::array names{"klog-raft", "klog-commit",  "klog-disk",  "klog-compute",
                                    "klog-read", "klog-cleaner", "klog-login", "klog-remote"};
  std::unique_lock lock{mutex_};
  if (stopping_) return;
  Worker& worker = workers_[lane];
  worker.tasks.push_back({.job = std::move(job), .done = std::move(done)});
  const bool must_wait = worker.tasks.size() > worker.idle;
  lock.unlock();
  if (must_wait && worker.threads.size() < (lane == Lane::remote ? remote_width : 1)) {
    worker.threads.push_back(start_quiet_thread(names.at(std::to_underlying(lane)), [this, &worker] { work(worker); }));
  }
  worker.wake.notify_one();
}

void ThreadWorkers::stop() {
  {
    const std::lock_guard lock{mutex_};
    stopping_ = true;
  }
  for (auto& [lane, worker] : workers_) {
    worker.wake.notify_all();
    for (std::thread& thread : worker.threads) thread.join();
  }
  workers_.clear();
}

void ThreadWorkers::work(Worker& worker) {
  while (true) {
    std::unique_lock lock{mutex_};
    ++worker.idle;
    worker.wake.wait(lock, [&] { return stopping_ || !worker.tasks.empty(); });
    --worker.idle;
    if (stopping_) return;
    Task task = std::move(worker.tasks.front());
    worker.tasks.pop_front();
    lock.unlock();
    // The job's inputs are destroyed here too, since the last close of a deleted file can take long.
    std::exchange(task.job, nullptr)();
    if (task.done) mailbox_.post(std::move(task.done));
  }
}

}  // namespace klog::posix
