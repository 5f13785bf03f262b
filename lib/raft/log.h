#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "raft/entry.h"

namespace klog::raft {

// The log in memory: the latest snapshot, and the entries in (base(), last()]. The base lags a snapshot behind, so a
// follower that is only a little late still gets entries. It also tracks how much of all this is on disk.
class Log {
 public:
  explicit Log(Write stored);

  Position base() const { return base_; }
  Position last() const { return position(base_.index + std::ssize(entries_)); }
  bool empty() const { return last().index == Index{}; }
  // For an index in [base(), last()].
  Position position(Index index) const { return {index == base_.index ? base_.term : at(index).term, index}; }
  const Entry& at(Index index) const;
  bool holds(Position wanted) const;
  // Entries from `first` on, up to about `max_weight`; at least one if there are any.
  std::vector<Entry> read(Index first, std::size_t max_weight) const;
  const std::optional<Snapshot>& snapshot() const { return snapshot_; }

  // The latest, committed or not. Without voters while the log is empty.
  const Membership& membership() const { return memberships_.rbegin()->second; }
  Index membership_index() const { return memberships_.rbegin()->first; }

  void append(Entry entry);
  void truncate_from(Index first);
  // `state` is the state machine's after the entry at `index`.
  void compact(Index index, Bytes state);
  // Replaces everything with a leader's snapshot. Entries up to `commit` are known to agree with it.
  void restore(Snapshot snapshot, Index commit);

  // Up to here, a restart would find this very log.
  Index synced() const { return synced_; }
  bool has_unwritten() const { return all_unwritten_ || written_ < last().index; }
  void write_all_again() { all_unwritten_ = true; }
  // What changed since the last call. Report it with finish_write() before taking the next.
  Write begin_write();
  void finish_write() { synced_ = written_; }

 private:
  void start_from(Snapshot snapshot);
  void void_from(Index first);

  std::optional<Snapshot> snapshot_;
  Position base_;
  std::deque<Entry> entries_;
  std::map<Index, Membership> memberships_{{Index{}, {}}};  // The first is in force at the base.
  Index written_{};                                         // Handed to the disk.
  Index synced_{};
  bool all_unwritten_ = false;
};

}  // namespace klog::raft
