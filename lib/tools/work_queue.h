#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <vector>

#include "base/bytes.h"
#include "client/group_consumer.h"

namespace klog::tools {

// The records that several workers have not finished: which may start, and how far each partition may be committed.
// Records start in the order given, but never while an earlier one with the same key is unfinished. No I/O.
class WorkQueue {
 public:
  using Ticket = std::uint64_t;  // Rises in the order given.
  struct Task {
    TopicPartition partition;
    record::Record record;
    std::vector<Bytes> buffers;  // What the record points into.
  };

  Ticket add(Task task);
  // Nothing of the partition below `next` is still to be added.
  void reach(const TopicPartition& partition, Offset next) { reached_[partition] = next; }
  // The offset below which all has finished.
  Offset finished_below(const TopicPartition& partition) const;

  // The task lives until it is finished or failed.
  std::optional<std::pair<Ticket, const Task*>> start_next();
  void finish(Ticket ticket);
  // The record stays unfinished for good. Those before it still start, so that a commit can come right up to it.
  void fail(Ticket ticket);

  // Only records that a started one has overtaken start from now on, so that commits can cover all that has run.
  void wind_down() { winding_down_ = true; }
  void resume() { winding_down_ = false; }
  // This one, and all before it, start even after wind_down() or a failure.
  void promise(Ticket ticket) { promised_ = ticket; }
  // Forgets the records of these partitions that wait to start. Their positions then mean nothing.
  void drop(const client::PartitionSet& partitions);

  std::size_t size() const { return entries_.size(); }
  bool holds_key(const record::Field& key) const;
  // Whether nothing runs, and nothing can start.
  bool at_rest() const;

 private:
  enum class Stage : std::uint8_t { behind_its_key, ready, running, failed };
  struct Entry {
    Task task;
    Stage stage;
  };

  bool may_start(Ticket ticket, const Entry& entry) const;
  void remove(Ticket ticket);

  std::map<Ticket, Entry> entries_;
  std::map<TopicPartition, Offset> reached_;
  Ticket last_added_ = 0, last_started_ = 0, promised_ = 0;
  Ticket first_failed_ = std::numeric_limits<Ticket>::max();
  bool winding_down_ = false;
};

}  // namespace klog::tools
