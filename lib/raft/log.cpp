#include "raft/log.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace klog::raft {

// Nothing counts as synced until the first write is: after a crash, what was read may have come from the page cache.
Log::Log(Write stored) {
  if (stored.snapshot) start_from(*std::move(stored.snapshot));
  KLOG_ASSERT(stored.first == base_.index + 1, stored.first, base_.index);
  for (Entry& entry : stored.entries) append(std::move(entry));
  written_ = last().index;
}

const Entry& Log::at(Index index) const {
  KLOG_ASSERT(index > base_.index && index - base_.index <= std::ssize(entries_), index, base_.index, entries_.size());
  return entries_[static_cast<std::size_t>(index - base_.index - 1)];
}

bool Log::holds(Position wanted) const {
  return wanted.index >= base_.index && wanted.index <= last().index && position(wanted.index) == wanted;
}

std::vector<Entry> Log::read(Index first, std::size_t max_weight) const {
  std::vector<Entry> entries;
  std::size_t weight = 0;
  for (Index index = first; index <= last().index && weight < max_weight; index = index + 1) {
    weight += entries.emplace_back(at(index)).weight();
  }
  return entries;
}

void Log::append(Entry entry) {
  if (entry.membership) memberships_.emplace(last().index + 1, *entry.membership);
  entries_.push_back(std::move(entry));
}

void Log::truncate_from(Index first) {
  KLOG_ASSERT(first > base_.index && first <= last().index, first, base_.index, last().index);
  entries_.resize(static_cast<std::size_t>(first - base_.index - 1));
  memberships_.erase(memberships_.lower_bound(first), memberships_.end());
  void_from(first);
}

void Log::compact(Index index, Bytes state) {
  const Position new_base = snapshot_ ? snapshot_->last : base_;
  KLOG_ASSERT(index > new_base.index, index, new_base.index);
  snapshot_ = Snapshot{position(index), std::prev(memberships_.upper_bound(index))->second, std::move(state)};
  all_unwritten_ = true;

  entries_.erase(entries_.begin(), entries_.begin() + (new_base.index - base_.index));
  memberships_.erase(memberships_.begin(), std::prev(memberships_.upper_bound(new_base.index)));
  base_ = new_base;
}

void Log::restore(Snapshot snapshot, Index commit) {
  start_from(std::move(snapshot));
  all_unwritten_ = true;
  void_from(commit + 1);
}

Write Log::begin_write() {
  Write write{.first = written_ + 1};
  if (std::exchange(all_unwritten_, false)) {
    write = {.snapshot = snapshot_, .first = (snapshot_ ? snapshot_->last.index : Index{}) + 1};
  }
  write.entries = read(write.first, std::numeric_limits<std::size_t>::max());
  written_ = last().index;
  return write;
}

void Log::start_from(Snapshot snapshot) {
  base_ = snapshot.last;
  entries_.clear();
  memberships_ = {{base_.index, snapshot.membership}};
  snapshot_ = std::move(snapshot);
}

// What the disk holds from `first` on, or is being given right now, is no longer our log.
void Log::void_from(Index first) {
  written_ = std::min(written_, first - 1);
  synced_ = std::min(synced_, first - 1);
}

}  // namespace klog::raft
