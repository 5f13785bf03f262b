#include "tools/work_queue.h"

#include <algorithm>

namespace klog::tools {

WorkQueue::Ticket WorkQueue::add(Task task) {
  reach(task.partition, task.record.offset + 1);
  const Stage stage = holds_key(task.record.key) ? Stage::behind_its_key : Stage::ready;
  entries_.emplace(++last_added_, Entry{std::move(task), stage});
  return last_added_;
}

Offset WorkQueue::finished_below(const TopicPartition& partition) const {
  for (const auto& [ticket, entry] : entries_) {
    if (entry.task.partition == partition) return entry.task.record.offset;
  }
  return reached_.at(partition);
}

bool WorkQueue::may_start(Ticket ticket, const Entry& entry) const {
  if (entry.stage != Stage::ready) return false;
  return ticket <= promised_ || (ticket < first_failed_ && (!winding_down_ || ticket < last_started_));
}

std::optional<std::pair<WorkQueue::Ticket, const WorkQueue::Task*>> WorkQueue::start_next() {
  for (auto& [ticket, entry] : entries_) {
    if (!may_start(ticket, entry)) continue;
    entry.stage = Stage::running;
    last_started_ = std::max(last_started_, ticket);
    return std::pair{ticket, &entry.task};
  }
  return std::nullopt;
}

void WorkQueue::finish(Ticket ticket) { remove(ticket); }

void WorkQueue::fail(Ticket ticket) {
  entries_.at(ticket).stage = Stage::failed;
  first_failed_ = std::min(first_failed_, ticket);
}

void WorkQueue::drop(const client::PartitionSet& partitions) {
  std::vector<Ticket> waiting;
  for (const auto& [ticket, entry] : entries_) {
    if (entry.stage <= Stage::ready && partitions.contains(entry.task.partition)) waiting.push_back(ticket);
  }
  for (const Ticket ticket : waiting) remove(ticket);
}

// The next record of its key takes its place.
void WorkQueue::remove(Ticket ticket) {
  const auto node = entries_.extract(ticket);
  const Entry& gone = node.mapped();
  if (!gone.task.record.key || gone.stage == Stage::behind_its_key) return;
  const auto next = std::ranges::find_if(
      entries_, [&](const auto& one) { return one.second.task.record.key == gone.task.record.key; });
  if (next != entries_.end()) next->second.stage = Stage::ready;
}

bool WorkQueue::holds_key(const record::Field& key) const {
  return key && std::ranges::any_of(entries_, [&](const auto& one) { return one.second.task.record.key == key; });
}

bool WorkQueue::at_rest() const {
  return std::ranges::none_of(entries_, [this](const auto& one) {
    return one.second.stage == Stage::running || may_start(one.first, one.second);
  });
}

}  // namespace klog::tools
