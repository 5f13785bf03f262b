// Where replicas should go. A plan moves only what makes the spread better, and never gives a partition fewer racks
// than it had.
#pragma once

#include <span>

#include "client/descriptions.h"

namespace klog::tools {

std::vector<NodeId> without(std::vector<NodeId> nodes, const std::vector<NodeId>& others);

struct Move {
  TopicPartition partition;
  std::vector<NodeId> from, to;

  std::vector<NodeId> added() const { return without(to, from); }
};
using MovePlan = std::vector<Move>;

// Spreads each partition over racks, and evens out the replicas and preferred leaders of the live brokers. The replicas
// of a broker that is down stay.
MovePlan plan_rebalance(std::span<const client::TopicInfo> topics, std::span<const client::BrokerInfo> live);
// Moves every replica off one broker, live or not. It fails if a partition has no other broker to go to.
Result<MovePlan> plan_drain(std::span<const client::TopicInfo> topics, std::span<const client::BrokerInfo> live,
                            NodeId drained);

}  // namespace klog::tools
