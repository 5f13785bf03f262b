// Breaking brokers and bringing them back. Each call returns once its effect holds.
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
// For brokers that are to get a fault which needs a process.
Status check_running(const Home& home, const std::vector<NodeId>& ids);

struct Effect {
  std::vector<NodeId> hit;  // Those that were not already as asked.
  ClusterStatus status;
  std::vector<std::string> warnings;
};

Result<Effect> kill_brokers(const Home& home, const std::vector<NodeId>& ids);
// With SIGTERM, so that each hands its partitions over first.
Result<Effect> stop_brokers(const Home& home, const std::vector<NodeId>& ids);
Result<Effect> start_brokers(const Home& home, const std::vector<NodeId>& ids);
// As start_brokers(), but it returns as soon as the processes exist.
Result<Effect> spawn_brokers(const Home& home, const std::vector<NodeId>& ids);
Result<Effect> restart_brokers(const Home& home, const std::vector<NodeId>& ids);
// Kills them, and discards what they had not synced. It also hits those that are down and still have that to lose.
Result<Effect> cut_power(const Home& home, const std::vector<NodeId>& ids);

// The faults below end with the broker's process. Stopping a broker undoes them first.

// With SIGSTOP.
Result<Effect> pause_brokers(const Home& home, const std::vector<NodeId>& ids);
// Like start_brokers(), it then waits until they serve clients and are in sync, as far as other faults allow.
Result<Effect> resume_brokers(const Home& home, const std::vector<NodeId>& ids);
// As resume_brokers(), but it returns as soon as the processes run.
Result<Effect> thaw_brokers(const Home& home, const std::vector<NodeId>& ids);
// Cuts each off from all other brokers. Clients still reach it.
Result<Effect> isolate_brokers(const Home& home, const std::vector<NodeId>& ids);
// Delays all that they send, to clients and to peers. It replaces any earlier delay.
Result<Effect> slow_brokers(const Home& home, const std::vector<NodeId>& ids, Duration delay);
// Undoes the above and fail_requests(), and then waits as resume_brokers() does.
Result<Effect> heal_brokers(const Home& home, const std::vector<NodeId>& ids);

// On every broker, also on those that start later. It warns of a topic or an error that is not known.
Result<Effect> fail_requests(const Home& home, FailureRule rule);

}  // namespace klog::devcluster
