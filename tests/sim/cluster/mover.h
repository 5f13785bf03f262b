#pragma once

#include <map>

#include "sim/cluster/cluster.h"

namespace klog::sim {

// An operator who never rests, and never looks before acting. It moves the replicas of all topics, changes their
// number, replaces and cancels moves, and adds and removes voters. It also holds the nodes to
// naming one controller for each epoch, which a bad change of voters would break first.
class Mover {
 public:
  // No partition gets fewer replicas than `fewest`, so that what was promised of it still holds.
  Mover(SimCluster& cluster, std::size_t fewest);

  // Does no more, and waits until every move has ended.
  Status finish();
  std::int64_t voter_changes() const { return voter_changes_; }

 private:
  void keep_acting();
  void move_replicas(const std::vector<client::TopicInfo>& topics);
  void cancel_moves(const client::Moves& moves);
  void change_voters(const client::QuorumInfo& quorum);
  Status check_controller(const Node& node);
  // Counts a call as under way, and hands on what it gives if it succeeds.
  template <class T>
  client::Admin::Done<T> then(void (Mover::*next)(const T&));
  client::Admin::Done<void> counted_in(std::int64_t* successes);

  SimCluster& cluster_;
  Random& random_;
  std::size_t fewest_;
  Duration longest_rest_;
  client::Admin admin_;
  Timer next_act_;
  int calls_ = 0;
  std::int64_t voter_changes_ = 0;
  std::map<std::int64_t, NodeId> controllers_;  // By epoch.
};

}  // namespace klog::sim
