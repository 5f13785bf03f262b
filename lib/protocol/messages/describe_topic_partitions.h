// Like Metadata, but in pages, and with the eligible leader replicas.
#pragma once

#include "protocol/fields.h"
#include "protocol/messages/common.h"

namespace klog::protocol {

// The first partition of a page.
struct PartitionCursor {
  std::string topic_name;
  PartitionId partition_index{};

  static void fields(auto& self, auto& visit) {
    visit("topic_name", self.topic_name);
    visit("partition_index", self.partition_index);
  }
};

struct DescribeTopicPartitionsResponse;

struct DescribeTopicPartitionsRequest {
  static constexpr Api api{
      .name = "DescribeTopicPartitions", .key = 75, .min_version = 0, .max_version = 0, .flexible_since = 0};
  using Response = DescribeTopicPartitionsResponse;

  struct Topic {
    std::string name;

    static void fields(auto& self, auto& visit) { visit("name", self.name); }
  };

  std::vector<Topic> topics;  // Empty means all.
  std::int32_t response_partition_limit = 2000;
  std::optional<PartitionCursor> cursor;

  static void fields(auto& self, auto& visit) {
    visit("topics", self.topics);
    visit("response_partition_limit", self.response_partition_limit);
    visit("cursor", self.cursor);
  }
};

struct DescribeTopicPartitionsResponse {
  static constexpr Api api = DescribeTopicPartitionsRequest::api;

  struct Partition {
    ErrorCode error{};
    PartitionId partition_index{};
    NodeId leader_id{};
    Epoch leader_epoch = none_of<Epoch>;
    std::vector<NodeId> replica_nodes;
    std::vector<NodeId> isr_nodes;
    std::optional<std::vector<NodeId>> eligible_leader_replicas;
    std::optional<std::vector<NodeId>> last_known_elr;
    std::vector<NodeId> offline_replicas;

    static void fields(auto& self, auto& visit) {
      visit("error", self.error);
      visit("partition_index", self.partition_index);
      visit("leader_id", self.leader_id);
      visit("leader_epoch", self.leader_epoch);
      visit("replica_nodes", self.replica_nodes);
      visit("isr_nodes", self.isr_nodes);
      visit("eligible_leader_replicas", self.eligible_leader_replicas);
      visit("last_known_elr", self.last_known_elr);
      visit("offline_replicas", self.offline_replicas);
    }
  };

  struct Topic {
    ErrorCode error{};
    std::optional<std::string> name;
    TopicId topic_id;
    bool is_internal = false;
    std::vector<Partition> partitions;
    std::int32_t topic_authorized_operations = operations_omitted;

    static void fields(auto& self, auto& visit) {
      visit("error", self.error);
      visit("name", self.name);
      visit("topic_id", self.topic_id);
      visit("is_internal", self.is_internal);
      visit("partitions", self.partitions);
      visit("topic_authorized_operations", self.topic_authorized_operations);
    }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Topic> topics;
  std::optional<PartitionCursor> next_cursor;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("topics", self.topics);
    visit("next_cursor", self.next_cursor);
  }
};

}  // namespace klog::protocol
