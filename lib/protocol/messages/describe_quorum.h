// The state of the Raft log that holds the metadata.
#pragma once

#include "protocol/fields.h"

namespace klog::protocol {

struct DescribeQuorumResponse;

struct DescribeQuorumRequest {
  static constexpr Api api{
      .name = "DescribeQuorum", .key = 55, .min_version = 0, .max_version = 2, .flexible_since = 0};
  using Response = DescribeQuorumResponse;

  // The protocol names that log as partition 0 of this topic.
  static constexpr std::string_view metadata_topic = "__cluster_metadata";

  struct Partition {
    PartitionId partition_index{};

    static void fields(auto& self, auto& visit) { visit("partition_index", self.partition_index); }
  };

  struct Topic {
    std::string topic_name;
    std::vector<Partition> partitions;

    static void fields(auto& self, auto& visit) {
      visit("topic_name", self.topic_name);
      visit("partitions", self.partitions);
    }
  };

  std::vector<Topic> topics;

  static void fields(auto& self, auto& visit) { visit("topics", self.topics); }
};

struct DescribeQuorumResponse {
  static constexpr Api api = DescribeQuorumRequest::api;

  struct Replica {
    NodeId replica_id{};
    Uuid replica_directory_id;
    Offset log_end_offset{};
    Timestamp last_fetch_timestamp = none_of<Timestamp>;
    Timestamp last_caught_up_timestamp = none_of<Timestamp>;

    static void fields(auto& self, auto& visit) {
      visit("replica_id", self.replica_id);
      visit("replica_directory_id", self.replica_directory_id, Since{2});
      visit("log_end_offset", self.log_end_offset);
      visit("last_fetch_timestamp", self.last_fetch_timestamp, Since{1});
      visit("last_caught_up_timestamp", self.last_caught_up_timestamp, Since{1});
    }
  };

  struct Partition {
    PartitionId partition_index{};
    ErrorCode error{};
    std::optional<std::string> error_message;
    NodeId leader_id{};
    Epoch leader_epoch{};
    Offset high_watermark{};
    std::vector<Replica> current_voters;
    std::vector<Replica> observers;

    static void fields(auto& self, auto& visit) {
      visit("partition_index", self.partition_index);
      visit("error", self.error);
      visit("error_message", self.error_message, Since{2});
      visit("leader_id", self.leader_id);
      visit("leader_epoch", self.leader_epoch);
      visit("high_watermark", self.high_watermark);
      visit("current_voters", self.current_voters);
      visit("observers", self.observers);
    }
  };

  struct Topic {
    std::string topic_name;
    std::vector<Partition> partitions;

    static void fields(auto& self, auto& visit) {
      visit("topic_name", self.topic_name);
      visit("partitions", self.partitions);
    }
  };

  struct Listener {
    std::string name;
    std::string host;
    std::uint16_t port = 0;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("host", self.host);
      visit("port", self.port);
    }
  };

  struct Node {
    NodeId node_id{};
    std::vector<Listener> listeners;

    static void fields(auto& self, auto& visit) {
      visit("node_id", self.node_id);
      visit("listeners", self.listeners);
    }
  };

  ErrorCode error{};
  std::optional<std::string> error_message;
  std::vector<Topic> topics;
  std::vector<Node> nodes;

  static void fields(auto& self, auto& visit) {
    visit("error", self.error);
    visit("error_message", self.error_message, Since{2});
    visit("topics", self.topics);
    visit("nodes", self.nodes, Since{2});
  }
};

}  // namespace klog::protocol
