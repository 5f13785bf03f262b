// FindCoordinator. The first one creates __consumer_offsets and waits for it, which saves the client a back-off.
#include "broker/cluster_view.h"
#include "broker/groups.h"
#include "broker/handlers.h"
#include "broker/internal_topics.h"
#include "coordinator/placement.h"

namespace klog::broker {

namespace {

Result<NodeEndpoint> locate_coordinator(const Broker& broker, const ClusterView& view, std::string_view key) {
  const metadata::Topic& topic = *broker.image().topic(group::offsets_topic);
  const PartitionId index = coordinator::partition_for(key, topic.partitions.size());
  if (const std::optional<NodeId> leader = view.leader_of(*topic.partition(index))) return *view.live_endpoint(*leader);
  return fail(ErrorCode::coordinator_not_available, fmt::format("{}-{} has no leader", topic.name, index),
              "start the brokers that are down");
}

// Unless `possible` is an error, the topic exists.
void name_coordinators(Broker& broker, const FindCoordinatorRequest& request, const Status& possible,
                       Reply<FindCoordinatorResponse>& reply) {
  const ClusterView view{broker, reply.caller()};
  const auto fill = [&](auto& part, std::string_view key) {
    const Result<NodeEndpoint> found = possible ? locate_coordinator(broker, view, key) : fail(possible.error());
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
  if (request.key_type != CoordinatorType::group) {
    return name_coordinators(
        broker, request, fail(ErrorCode::coordinator_not_available, "klog does not serve transactions or share groups"),
        reply);
  }
  if (broker.image().topic(group::offsets_topic) != nullptr) return name_coordinators(broker, request, {}, reply);
  create_offsets_topic(broker, [&broker, request, reply = std::move(reply)](const Status& created) mutable {
    name_coordinators(broker, request, created, reply);
  });
}

}  // namespace klog::broker
