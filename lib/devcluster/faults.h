// Taking brokers down and bringing them back. Each call returns once its effect holds.
#pragma once

#include <variant>

#include "devcluster/readiness.h"

namespace klog::devcluster {

struct AllBrokers {};
struct ActiveController {};
struct CoordinatorOf {
  std::string group;
};
// Brokers by id, or by their role at this moment. A TopicPartition stands for its leader.
using Target = std::variant<std::vector<NodeId>, AllBrokers, ActiveController, TopicPartition, CoordinatorOf>;

// In rising order.
Result<std::vector<NodeId>> resolve_target(const Home& home, const Target& target);

struct Effect {
  std::vector<NodeId> hit;  // Those that were not already as asked.
  ClusterStatus status;
  std::vector<std::string> warnings;
};

Result<Effect> kill_brokers(const Home& home, const std::vector<NodeId>& ids);
// With SIGTERM, so that each hands its partitions over first.
Result<Effect> stop_brokers(const Home& home, const std::vector<NodeId>& ids);
Result<Effect> start_brokers(const Home& home, const std::vector<NodeId>& ids);
Result<Effect> restart_brokers(const Home& home, const std::vector<NodeId>& ids);

}  // namespace klog::devcluster
