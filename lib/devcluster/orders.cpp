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

bool FailureRule::covers(NodeId id) const { return std::ranges::count(brokers, id) > 0; }

bool ClusterStatus::runs(NodeId id) const { return layout.check_has(id) && broker(id).pid; }

std::vector<NodeId> ClusterStatus::running() const {
  std::vector<NodeId> ids = layout.ids();
  std::erase_if(ids, [&](NodeId id) { return !runs(id); });
  return ids;
}

bool ClusterStatus::is_sound(NodeId id) const {
  return runs(id) && !broker(id).paused && !broker(id).isolated && broker(id).delay < 1s;
}

std::vector<NodeId> ClusterStatus::sound() const {
  std::vector<NodeId> ids = layout.ids();
  std::erase_if(ids, [&](NodeId id) { return !is_sound(id); });
  return ids;
}

bool ClusterStatus::has_fault(NodeId id) const {
  return broker(id).paused || broker(id).isolated || broker(id).delay > Duration{} ||
         std::ranges::any_of(failures, [&](const FailureRule& rule) { return rule.covers(id); });
}

bool ClusterStatus::has_quorum() const {
  return 2 * std::ranges::count_if(sound(), [&](NodeId id) { return layout.votes(id); }) > layout.voter_count();
}

}  // namespace klog::devcluster
