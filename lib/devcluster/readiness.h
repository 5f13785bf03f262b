// Waiting until a client would find the cluster whole.
#pragma once

#include "devcluster/home.h"
#include "devcluster/probe.h"

namespace klog::devcluster {

struct Ready {
  ClusterStatus status;
  std::vector<std::string> warnings;  // What is still missing.
};

// Waits until each of `ids` names them all as live, creates the `topics` that are missing, then waits until all running
// brokers see every partition with a leader and its running replicas in sync. That last wait may end with a warning.
// Brokers that are not sound count as down, and get a warning.
// If one of `ids` exits, the error has that broker's own words. Without a quorum there is nothing to wait for.
// It fails at once if enough voters run but too many of them have lost their data.
Result<Ready> await_ready(const Home& home, const std::vector<NodeId>& ids, const std::vector<TopicPlan>& topics = {});

}  // namespace klog::devcluster
