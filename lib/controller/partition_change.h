#pragma once

#include <optional>

#include "config/settings.h"
#include "controller/decision.h"

namespace klog::controller {

// One partition's next state in the making. Every decision about leaders and ISRs goes through here, so that the
// eligible replicas and the epochs are kept in one place.
class PartitionChange {
 public:
  // The partition must exist. `changed`, if given, is a broker as it will be once the same entry is replayed.
  PartitionChange(const View& view, const metadata::Topic& topic, PartitionId index,
                  const metadata::Broker* changed = nullptr);

  const metadata::Partition& next() const { return next_; }

  // Those who leave stay eligible for as long as the ISR is too small for the high watermark to move.
  void set_isr(const metadata::Nodes& isr);
  // Takes fenced and stopping brokers out of the ISR, but for a stopping leader that nobody in it can replace.
  void drop_inactive();
  // The node may have lost the end of its log, so it cannot lead unless its log is compared with the others'.
  void distrust(NodeId node);
  // The node has another directory. If it alone was left to lead, all logs are compared: its own may be empty.
  void doubt_sole_heir(NodeId node);
  // The node's log is no longer to be counted on. False, and nothing changes, unless a live replica can lead instead.
  bool disown(NodeId node);
  // Has all logs compared, if any other replica is live.
  bool depose_leader();
  // Starts a new leader epoch, even under the same leader.
  void renew_leadership() { next_.leader_epoch = successor(last_.leader_epoch); }

  // If there is no leader, picks the best that the topic's settings allow, which may be none.
  void elect();
  // The preferred replica must be in the ISR.
  void elect_preferred();
  // Gives a partition without a leader the live replica with the most data, whatever that loses. False if none lives.
  bool elect_unclean();

  // Starts a move, or gives the one under way another target: its origin, to cancel it. False, and the change must be
  // dropped, if that would let go of a replica that holds records which too few others do.
  bool move_to(const metadata::Nodes& target);

  // Adds the record, with its epochs raised, if anything has changed or if `even_unchanged`. A move whose
  // target is in sync ends in the same record.
  void finish(metadata::Records& records, bool even_unchanged = false);

 private:
  const metadata::Broker& broker(NodeId node) const;
  std::optional<std::int64_t> overridden(const config::Setting& setting, std::optional<NodeId> node) const;
  bool allows_unclean() const;
  std::size_t min_isr(const metadata::Nodes& replicas, std::ptrdiff_t replication_factor) const;
  std::size_t min_isr() const { return min_isr(next_.replicas, next_.replication_factor()); }
  metadata::Nodes active_among(const metadata::Nodes& nodes) const;
  std::optional<LogEnd> log_end(NodeId node) const;
  bool comparable(const metadata::Nodes& nodes) const;
  NodeId furthest(const metadata::Nodes& nodes) const;
  void lead_alone(NodeId node);
  void keep_only(const metadata::Nodes& replicas);
  void end_move_if_done();

  View view_;
  const metadata::Topic& topic_;
  metadata::PartitionKey key_;
  const metadata::Broker* changed_;
  const metadata::Partition& last_;
  metadata::Partition next_;
};

// One that a client names.
Result<std::pair<const metadata::Topic*, const metadata::Partition*>> find_partition(const View& view,
                                                                                     const TopicPartition& name);

// Whether the partition's first replica could take over from its leader.
bool can_restore_preferred(const metadata::Partition& partition);

}  // namespace klog::controller
