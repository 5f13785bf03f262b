// The rules of one partition's leader for one epoch: what is committed, and who is in sync. No I/O and no clock.
#pragma once

#include <optional>
#include <vector>

#include "base/time.h"
#include "controller/requests.h"
#include "metadata/image.h"

namespace klog::replication {

class Leadership {
 public:
  using Proposal = controller::AlterPartitions::Proposal;

  // `state` names the leader, whose log ends at `end`.
  Leadership(metadata::PartitionKey key, const metadata::Partition& state, Offset end, Instant now);

  Epoch epoch() const { return state_.leader_epoch; }
  Offset epoch_start() const { return epoch_start_; }
  std::size_t isr_size() const { return state_.isr.size(); }
  // Whether the ISR that the controller has committed is large enough to commit records.
  bool has_enough_replicas(std::int32_t min_insync_replicas) const;
  bool is_in_sync(NodeId node) const { return metadata::contains(state_.isr, node); }
  // Or would be, if the change that is in flight commits.
  bool may_be_in_isr(NodeId node) const;
  bool has_follower(NodeId node) const { return metadata::contains(state_.replicas, node); }
  // Whether time alone could put a member of the ISR out of sync.
  bool awaits_followers() const;

  // The controller has committed a newer state with the same leader epoch.
  void update(const metadata::Partition& state, Instant now);
  // The leader's log has grown. Returns whether a follower that held everything now has to catch up.
  bool appended(Offset end, Instant now);
  // In this epoch, that run of a follower has shown that it holds the leader's log up to `held`.
  void follower_holds(NodeId node, BrokerEpoch run, Offset held, Instant now);

  // How far the high watermark may go when the leader itself holds `held`; empty while it must stand still.
  std::optional<Offset> commit_limit(Offset held, std::int32_t min_insync_replicas) const;

  // A change of the ISR that is due, unless one is in flight. It then counts as in flight until settled() or until the
  // partition's epoch moves on, however long that takes: a request that timed out may still commit.
  std::optional<Proposal> propose(const metadata::Image& image, Offset high_watermark, Instant now, Duration max_lag);
  // The controller has answered that proposal, and update() has seen any state that came of it.
  void settled(const Proposal& proposal);

 private:
  // The leader's end at some time. A follower is out of sync once it has failed to reach it for too long, so one that
  // holds everything has no goal, and stays in sync without saying a word.
  struct Goal {
    Offset offset{};
    Instant set_at;
  };
  struct Follower {
    NodeId node{};
    BrokerEpoch run = none_of<BrokerEpoch>;
    std::optional<Offset> held;  // Empty until it has followed in this epoch.
    std::optional<Goal> goal;
  };

  bool may_join(const Follower& follower, const metadata::Image& image, Offset high_watermark) const;

  metadata::PartitionKey key_;
  metadata::Partition state_;
  Offset epoch_start_;
  Offset end_;
  std::vector<Follower> followers_;
  std::optional<Proposal> in_flight_;
};

}  // namespace klog::replication
