// FindCoordinator. The first one of a kind creates its internal topic and waits for it, which saves the client a
// back-off.
#include "broker/cluster_view.h"
#include "broker/handlers.h"
#include "broker/internal_topics.h"
#include "coordinator/placement.h"

namespace klog::broker {

namespace {

Result<NodeEndpoint> locate_coordinator(const ClusterView& view, const metadata::Topic& topic, std::string_view key) {
  const PartitionId index = coordinator::partition_for(key, topic.partitions.size());
  if (const std::optional<NodeId> leader = view.leader_of(*topic.partition(index))) return *view.live_endpoint(*leader);
  return fail(ErrorCode::coordinator_not_available, fmt::format("{}-{} has no leader", topic.name, index),
              "start the brokers that are down");
}

void name_coordinators(Broker& broker, const FindCoordinatorRequest& request,
                       const Result<const metadata::Topic*>& topic, Reply<FindCoordinatorResponse>& reply) {
  const ClusterView view{broker, reply.caller()};
  const auto fill = [&](auto& part, std::string_view key) {
    const Result<NodeEndpoint> found = topic ? locate_coordinator(view, **topic, key) : fail(topic.error());
    if (!found) set_error(part, found.error());
    const NodeEndpoint at = found.value_or(NodeEndpoint{.node_id = none_of<NodeId>, .port = -1});
    part.node_id = at.node_id;
    part.host = at.host;
    part.port = at.port;
  };
  FindCoordinatorResponse response;
  fill(response, request.key);
  for (const std::string& key : request.coordinator_keys) fill(response.coordinators.emplace_back(key), key);
  reply.send(response);
}

}  // namespace

void handle(Broker& broker, const FindCoordinatorRequest& request, Reply<FindCoordinatorResponse> reply) {
  if (request.key_type != CoordinatorType::group && request.key_type != CoordinatorType::transaction) {
    return name_coordinators(broker, request,
                             fail(ErrorCode::coordinator_not_available, "klog does not serve share groups"), reply);
  }
  with_internal_topic(
      broker, request.key_type,
      [&broker, request, reply = std::move(reply)](const Result<const metadata::Topic*>& topic) mutable {
        name_coordinators(broker, request, topic, reply);
      });
}

}  // namespace klog::broker
