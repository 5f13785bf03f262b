#include "broker/cluster_view.h"

#include <algorithm>

#include "broker/broker.h"

namespace klog::broker {

ClusterView::ClusterView(Broker& broker, const Caller& caller)
    : broker_{broker}, caller_{caller}, cut_off_{broker.replicas()->is_cut_off()} {}

std::optional<protocol::NodeEndpoint> ClusterView::endpoint(const metadata::Broker& broker) const {
  const auto found = std::ranges::find(broker.endpoints, caller_.listener, &metadata::Endpoint::listener);
  if (found == broker.endpoints.end()) return std::nullopt;
  // Without a host of its own, a broker on this machine is where the client found us. One on another machine is best
  // sought where its peers find it.
  std::string host = found->address.host;
  if (host.empty()) {
    const metadata::Broker* self = broker_.image().broker(broker_.id());
    const bool same_machine = self != nullptr && broker.peer_address.host == self->peer_address.host;
    host = same_machine ? caller_.arrived_at : broker.peer_address.host;
  }
  return protocol::NodeEndpoint{.node_id = broker.id, .host = host, .port = found->address.port, .rack = broker.rack};
}

std::optional<protocol::NodeEndpoint> ClusterView::live_endpoint(NodeId id) const {
  const metadata::Broker* broker = broker_.image().broker(id);
  return broker != nullptr && !broker->fenced ? endpoint(*broker) : std::nullopt;
}

NodeId ClusterView::admin_broker() const {
  const std::optional<NodeId> controller = broker_.control().active_controller();
  return controller && live_endpoint(*controller) ? *controller : broker_.id();
}

std::optional<NodeId> ClusterView::leader_of(const metadata::Partition& partition) const {
  return !cut_off_ && partition.leader && live_endpoint(*partition.leader) ? partition.leader : std::nullopt;
}

const metadata::Topic* ClusterView::find(TopicRef topic) const {
  return topic.id ? broker_.image().topic(*topic.id) : broker_.image().topic(topic.name);
}

std::expected<std::shared_ptr<replication::Partition>, ErrorCode> ClusterView::led_partition(TopicRef topic,
                                                                                             PartitionId index,
                                                                                             Epoch believed) const {
  const metadata::Topic* found = find(topic);
  if (found == nullptr && topic.id) return std::unexpected{ErrorCode::unknown_topic_id};
  if (found == nullptr || found->partition(index) == nullptr) {
    return std::unexpected{ErrorCode::unknown_topic_or_partition};
  }
  std::shared_ptr<replication::Partition> partition = broker_.replicas()->find({found->id, index});
  if (!partition || cut_off_) return std::unexpected{ErrorCode::not_leader_or_follower};
  const ErrorCode error = partition->check_leader(if_set(believed));
  if (error != ErrorCode::none) return std::unexpected{error};
  return partition;
}

protocol::CurrentLeader ClusterView::redirect(TopicRef topic, PartitionId index, ErrorCode error,
                                              std::vector<protocol::NodeEndpoint>& endpoints) const {
  if (error != ErrorCode::not_leader_or_follower && error != ErrorCode::fenced_leader_epoch) return {};
  const metadata::Topic* found = find(topic);
  const metadata::Partition* partition = found != nullptr ? found->partition(index) : nullptr;
  const std::optional<NodeId> leader = partition != nullptr ? leader_of(*partition) : std::nullopt;
  if (!leader) return {};
  if (std::ranges::count(endpoints, *leader, &protocol::NodeEndpoint::node_id) == 0) {
    endpoints.push_back(*live_endpoint(*leader));
  }
  return {.leader_id = *leader, .leader_epoch = partition->leader_epoch};
}

}  // namespace klog::broker
