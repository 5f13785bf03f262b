// The live brokers, and who leads each partition.
#pragma once

#include "protocol/fields.h"
#include "protocol/messages/common.h"

namespace klog::protocol {

struct MetadataResponse;

struct MetadataRequest {
  static constexpr Api api{.name = "Metadata", .key = 3, .min_version = 0, .max_version = 13, .flexible_since = 9};
  using Response = MetadataResponse;

  struct Topic {
    TopicId topic_id;
    std::optional<std::string> name;

    static void fields(auto& self, auto& visit) {
      visit("topic_id", self.topic_id, Since{10});
      visit("name", self.name, NullSince{10});
    }
  };

  std::optional<std::vector<Topic>> topics;  // Null means all. So does empty, in version 0 only.
  bool allow_auto_topic_creation = true;
  bool include_cluster_authorized_operations = false;
  bool include_topic_authorized_operations = false;

  static void fields(auto& self, auto& visit) {
    visit("topics", self.topics, NullSince{1});
    visit("allow_auto_topic_creation", self.allow_auto_topic_creation, Since{4});
    visit("include_cluster_authorized_operations", self.include_cluster_authorized_operations, Since{8}, Until{10});
    visit("include_topic_authorized_operations", self.include_topic_authorized_operations, Since{8});
  }
};

struct MetadataResponse {
  static constexpr Api api = MetadataRequest::api;

  struct Broker {
    NodeId node_id{};
    std::string host;
    std::int32_t port = 0;
    std::optional<std::string> rack;

    static void fields(auto& self, auto& visit) {
      visit("node_id", self.node_id);
      visit("host", self.host);
      visit("port", self.port);
      visit("rack", self.rack, Since{1});
    }
  };

  struct Partition {
    ErrorCode error{};
    PartitionId partition_index{};
    NodeId leader_id{};
    Epoch leader_epoch = none_of<Epoch>;
    std::vector<NodeId> replica_nodes;
    std::vector<NodeId> isr_nodes;
    std::vector<NodeId> offline_replicas;

    static void fields(auto& self, auto& visit) {
      visit("error", self.error);
      visit("partition_index", self.partition_index);
      visit("leader_id", self.leader_id);
      visit("leader_epoch", self.leader_epoch, Since{7});
      visit("replica_nodes", self.replica_nodes);
      visit("isr_nodes", self.isr_nodes);
      visit("offline_replicas", self.offline_replicas, Since{5});
    }
  };

  struct Topic {
    ErrorCode error{};
    std::optional<std::string> name;  // Null for an unknown id.
    TopicId topic_id;
    bool is_internal = false;
    std::vector<Partition> partitions;
    std::int32_t topic_authorized_operations = operations_omitted;

    static void fields(auto& self, auto& visit) {
      visit("error", self.error);
      visit("name", self.name, NullSince{12});
      visit("topic_id", self.topic_id, Since{10});
      visit("is_internal", self.is_internal, Since{1});
      visit("partitions", self.partitions);
      visit("topic_authorized_operations", self.topic_authorized_operations, Since{8});
    }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Broker> brokers;
  std::optional<std::string> cluster_id;
  NodeId controller_id = none_of<NodeId>;  // Any live broker, as clients cannot reach controllers.
  std::vector<Topic> topics;
  std::int32_t cluster_authorized_operations = operations_omitted;
  ErrorCode error{};

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms, Since{3});
    visit("brokers", self.brokers);
    visit("cluster_id", self.cluster_id, Since{2});
    visit("controller_id", self.controller_id, Since{1});
    visit("topics", self.topics);
    visit("cluster_authorized_operations", self.cluster_authorized_operations, Since{8}, Until{10});
    visit("error", self.error, Since{13});
  }
};

}  // namespace klog::protocol
