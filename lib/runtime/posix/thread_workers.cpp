#include "runtime/posix/thread_workers.h"

#include <array>

#include "runtime/posix/signals.h"

namespace klog::posix {

void ThreadWorkers::submit(Lane lane, Callback<> job, Callback<> done) {
  static constexpr std::array names{"klog-raft",    "klog-commit", "klog-disk",
                                    "klog-compute", "klog-read",   "klog-cleaner"};
  std::unique_lock lock{mutex_};
  if (stopping_) return;
  Worker& worker = workers_[lane];
  worker.tasks.push_back({.job = std::move(job), .done = std::move(done)});
  lock.unlock();
  if (!worker.thread.joinable()) {
    worker.thread = start_quiet_thread(names.at(std::to_underlying(lane)), [this, &worker] { work(worker); });
  }
  worker.wake.notify_one();
}

void ThreadWorkers::stop() {
  {
    const std::lock_guard lock{mutex_};
    stopping_ = true;
  }
  for (auto& [lane, worker] : workers_) {
    worker.wake.notify_one();
    worker.thread.join();
  }
  workers_.clear();
}

void ThreadWorkers::work(Worker& worker) {
  while (true) {
    std::unique_lock lock{mutex_};
    worker.wake.wait(lock, [&] { return stopping_ || !worker.tasks.empty(); });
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
