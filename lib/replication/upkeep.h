#pragma once

#include <map>
#include <vector>

#include "log/log.h"
#include "replication/messages.h"
#include "replication/signal.h"

namespace klog::replication {

// Keeps the replicas of a partition in step at the front of the log: where it starts, and how far it is compacted.
// There is one for each leader epoch, so a new leader lets no more tombstones go until every replica has reported.
// Threads: the loop only.
class Upkeep {
 public:
  // The log and the signal must outlive it.
  Upkeep(log::Log& log, Signal& changed, NodeId self);

  Standing standing() const;

  // As leader.

  void lead(std::vector<NodeId> replicas);
  const std::vector<NodeId>& replicas() const { return replicas_; }
  Directions directions() const;
  void note(NodeId follower, const Standing& standing);
  // A follower may know of a trim that this replica missed. Call it when the high watermark has moved.
  void adopt_start();
  // All zero for a follower that has not reported.
  Standing standing_of(NodeId replica) const;
  // Has every replica compact below `end` now. Returns the number that their standings will show.
  std::int64_t order_compaction(Offset end);
  // Asks every follower for a sign that it still follows. Returns the number that their standings will show.
  std::int64_t call_roll();

  // As follower.

  void follow(const Directions& directions);

 private:
  void review();
  void carry_out(std::int64_t order, Offset end);

  log::Log& log_;
  Signal& changed_;
  NodeId self_;
  std::vector<NodeId> replicas_;  // Empty on a follower.
  std::map<NodeId, Standing> followers_;
  std::int64_t order_ = 0, finished_order_ = 0, roll_call_ = 0;
  Offset order_end_{}, highest_start_{};
  bool order_failed_ = false;
  Lifetime lifetime_;
};

}  // namespace klog::replication
