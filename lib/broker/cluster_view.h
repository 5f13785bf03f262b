#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "broker/reply.h"
#include "metadata/image.h"
#include "protocol/messages/common.h"
#include "replication/partition.h"

namespace klog::broker {

class Broker;

// The cluster as one client should see it now. Make one for each answer: it lasts only until the loop's next event.
class ClusterView {
 public:
  ClusterView(Broker& broker, const Caller& caller);

  // Where this client reaches a broker; empty if that lacks the client's listener.
  std::optional<protocol::NodeEndpoint> endpoint(const metadata::Broker& broker) const;
  // Empty also if the broker is fenced.
  std::optional<protocol::NodeEndpoint> live_endpoint(NodeId id) const;
  // Where the client should send admin requests. Any broker would do, since each passes them on.
  NodeId admin_broker() const;

  // The leader that the client can use, if there is one.
  std::optional<NodeId> leader_of(const metadata::Partition& partition) const;
  // Fills in what Metadata and DescribeTopicPartitions have in common.
  void describe(const metadata::Partition& partition, PartitionId index, auto& described) const {
    const std::optional<NodeId> leader = leader_of(partition);
    described.error = leader ? ErrorCode::none : ErrorCode::leader_not_available;
    described.partition_index = index;
    described.leader_id = or_none(leader);
    described.leader_epoch = partition.leader_epoch;
    described.replica_nodes = partition.replicas;
    described.isr_nodes = partition.isr;
    for (const NodeId replica : partition.replicas) {
      if (!live_endpoint(replica)) described.offline_replicas.push_back(replica);
    }
  }

  // Requests name a topic by one or the other, as their version says.
  struct TopicRef {
    std::string_view name;
    std::optional<TopicId> id;
  };
  // The partition, if this broker leads it in the epoch that the client believes; else why not.
  std::expected<std::shared_ptr<replication::Partition>, ErrorCode> led_partition(
      TopicRef topic, PartitionId index, Epoch believed = none_of<Epoch>) const;
  // After `error`, whom to try instead, which saves the client a Metadata request. Adds its address to `endpoints`.
  protocol::CurrentLeader redirect(TopicRef topic, PartitionId index, ErrorCode error,
                                   std::vector<protocol::NodeEndpoint>& endpoints) const;

 private:
  const metadata::Topic* find(TopicRef topic) const;

  Broker& broker_;
  const Caller& caller_;
  bool cut_off_;
};

}  // namespace klog::broker
