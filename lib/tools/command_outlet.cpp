#include <condition_variable>
#include <thread>

#include "tools/outlet.h"
#include "tools/record_command.h"
#include "tools/work_queue.h"

namespace klog::tools {
namespace {

// How far workers look past records that wait for their key.
constexpr std::size_t queued_per_worker = 16;

// All is under the loop thread's lock, so that interrupting it reaches the caller and the workers at the same moment.
class CommandOutlet final : public Outlet {
 public:
  CommandOutlet(client::LoopThread& thread, const ConsumeJob& job, Progress progress)
      : thread_{thread}, job_{job}, progress_{std::move(progress)} {
    for (std::size_t i = 0; i < job.workers; ++i) workers_.emplace_back([this] { work(); });
  }

  ~CommandOutlet() override {
    auto held = thread_.lock();
    closed_ = true;
    held.unlock();
    changed_.notify_all();
    for (std::thread& worker : workers_) worker.join();
  }

  Status take(const client::Fetched& fetched, const text::Origin&) override {
    for (const record::Record& record : fetched.records) {
      if (!job_.filter.passes(record)) continue;
      KLOG_TRY(submit({fetched.partition, record, fetched.buffers}));
      if (full()) return {};
    }
    const auto held = thread_.lock();
    queue_.reach(fetched.partition, fetched.next);
    // Whatever was claimed counts as done, or the commit would go back.
    if (progress_.done)
      progress_.done(fetched.partition, progress_.claim ? fetched.next : queue_.finished_below(fetched.partition));
    return {};
  }

  bool full() const override { return taken_ == job_.count; }

  Result<bool> busy() override {
    const auto held = thread_.lock();
    KLOG_TRY(outcome_);
    return queue_.size() > 0;
  }

  void await_progress() override {
    auto held = thread_.lock();
    const std::size_t before = queue_.size();
    changed_.wait(held, [&] {
      heed_interruption();
      return !outcome_ || queue_.size() < before || queue_.at_rest();
    });
  }

  void release(const client::Revoked& revoked) override {
    auto held = thread_.lock();
    if (revoked.lost && !progress_.claim) give_back(revoked.partitions);
    queue_.wind_down();
    changed_.notify_all();
    changed_.wait(held, [this] { return queue_.at_rest(); });
    give_back(revoked.partitions);
    queue_.resume();
    changed_.notify_all();
  }

  Status finish() override {
    auto held = thread_.lock();
    changed_.wait(held, [this] {
      heed_interruption();
      return queue_.at_rest();
    });
    return outcome_;
  }

 private:
  Status submit(WorkQueue::Task task) {
    // A claimed record is lost if it does not run, so it is claimed only when it can start at once.
    const auto has_room = [&] {
      return progress_.claim ? queue_.size() < job_.workers && !queue_.holds_key(task.record.key)
                             : queue_.size() < job_.workers * queued_per_worker;
    };
    auto held = thread_.lock();
    KLOG_TRY(thread_.wait(held, [&] { return !outcome_ || has_room(); }));
    KLOG_TRY(outcome_);
    KLOG_TRY(thread_.check_interruption());
    if (progress_.claim) {
      held.unlock();
      KLOG_TRY(progress_.claim(task.partition, task.record.offset + 1));
      held.lock();
    }
    const WorkQueue::Ticket ticket = queue_.add(std::move(task));
    if (progress_.claim) queue_.promise(ticket);
    ++taken_;
    changed_.notify_all();
    return {};
  }

  // Records that never ran are no part of the job's count.
  void give_back(const client::PartitionSet& partitions) {
    const std::size_t before = queue_.size();
    queue_.drop(partitions);
    taken_ -= static_cast<std::int64_t>(before - queue_.size());
  }

  void heed_interruption() {
    if (!thread_.check_interruption()) queue_.wind_down();
  }

  void work() {
    auto held = thread_.lock();
    while (!closed_) {
      heed_interruption();
      const auto next = queue_.start_next();
      if (!next) {
        changed_.wait(held);
        continue;
      }
      const auto [ticket, task] = *next;
      const TopicPartition partition = task->partition;
      held.unlock();
      Status ran = run_for_record(*job_.command, partition, task->record);
      held.lock();
      ran ? queue_.finish(ticket) : queue_.fail(ticket);
      if (!ran && ticket < first_failed_) {
        first_failed_ = ticket;
        outcome_ = std::move(ran);
      }
      if (progress_.done && !progress_.claim) progress_.done(partition, queue_.finished_below(partition));
      changed_.notify_all();
      thread_.notify();
    }
  }

  client::LoopThread& thread_;
  const ConsumeJob& job_;
  Progress progress_;
  std::int64_t taken_ = 0;

  WorkQueue queue_;
  Status outcome_;  // Of the earliest record that failed.
  WorkQueue::Ticket first_failed_ = std::numeric_limits<WorkQueue::Ticket>::max();
  bool closed_ = false;
  std::condition_variable changed_;
  std::vector<std::thread> workers_;
};

}  // namespace

std::unique_ptr<Outlet> command_outlet(client::LoopThread& thread, const ConsumeJob& job, Progress progress) {
  return std::make_unique<CommandOutlet>(thread, job, std::move(progress));
}

}  // namespace klog::tools
