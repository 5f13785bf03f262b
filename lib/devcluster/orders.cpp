#include "devcluster/orders.h"

#include <algorithm>

namespace klog::devcluster {

std::string_view to_string(BrokerState state) {
  switch (state) {
    case BrokerState::running:
      return "running";
    case BrokerState::stopped:
      return "stopped";
    case BrokerState::killed:
      return "killed";
    case BrokerState::failed:
      break;
  }
  return "failed";
}

bool ClusterStatus::runs(NodeId id) const { return layout.check_has(id) && broker(id).pid; }

std::vector<NodeId> ClusterStatus::running() const {
  std::vector<NodeId> ids = layout.ids();
  std::erase_if(ids, [&](NodeId id) { return !runs(id); });
  return ids;
}

bool ClusterStatus::has_quorum() const {
  return 2 * std::ranges::count_if(running(), [&](NodeId id) { return layout.votes(id); }) > layout.voter_count();
}

}  // namespace klog::devcluster
