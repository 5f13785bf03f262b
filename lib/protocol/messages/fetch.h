// Reads record batches from some partitions, waiting for them if need be.
#pragma once

#include "protocol/fields.h"
#include "protocol/messages/common.h"
#include "runtime/payload.h"

namespace klog::protocol {

struct FetchResponse;

struct FetchRequest {
  static constexpr Api api{.name = "Fetch", .key = 1, .min_version = 4, .max_version = 18, .flexible_since = 12};
  using Response = FetchResponse;

  struct ReplicaState {
    NodeId replica_id = none_of<NodeId>;
    BrokerEpoch replica_epoch = none_of<BrokerEpoch>;

    static void fields(auto& self, auto& visit) {
      visit("replica_id", self.replica_id);
      visit("replica_epoch", self.replica_epoch);
    }
  };

  struct Partition {
    PartitionId partition{};
    Epoch current_leader_epoch = none_of<Epoch>;
    Offset fetch_offset{};
    Epoch last_fetched_epoch = none_of<Epoch>;
    Offset log_start_offset = none_of<Offset>;
    std::int32_t partition_max_bytes = 0;
    Uuid replica_directory_id;
    Offset high_watermark = Offset{std::numeric_limits<std::int64_t>::max()};

    static void fields(auto& self, auto& visit) {
      visit("partition", self.partition);
      visit("current_leader_epoch", self.current_leader_epoch, Since{9});
      visit("fetch_offset", self.fetch_offset);
      visit("last_fetched_epoch", self.last_fetched_epoch, Since{12});
      visit("log_start_offset", self.log_start_offset, Since{5});
      visit("partition_max_bytes", self.partition_max_bytes);
      visit("replica_directory_id", self.replica_directory_id, Since{17}, Tag{0});
      visit("high_watermark", self.high_watermark, Since{18}, Tag{1});
    }
  };

  struct Topic {
    std::string topic;
    TopicId topic_id;
    std::vector<Partition> partitions;

    static void fields(auto& self, auto& visit) {
      visit("topic", self.topic, Until{12});
      visit("topic_id", self.topic_id, Since{13});
      visit("partitions", self.partitions);
    }
  };

  struct ForgottenTopic {
    std::string topic;
    TopicId topic_id;
    std::vector<PartitionId> partitions;

    static void fields(auto& self, auto& visit) {
      visit("topic", self.topic, Until{12});
      visit("topic_id", self.topic_id, Since{13});
      visit("partitions", self.partitions);
    }
  };

  std::optional<std::string> cluster_id;
  NodeId replica_id = none_of<NodeId>;
  ReplicaState replica_state;
  std::int32_t max_wait_ms = 0;
  std::int32_t min_bytes = 0;
  std::int32_t max_bytes = std::numeric_limits<std::int32_t>::max();
  IsolationLevel isolation_level{};
  std::int32_t session_id = 0;
  std::int32_t session_epoch = -1;  // -1 wants no session, 0 asks for a new one.
  std::vector<Topic> topics;
  std::vector<ForgottenTopic> forgotten_topics_data;
  std::string rack_id;

  static void fields(auto& self, auto& visit) {
    visit("cluster_id", self.cluster_id, Since{12}, Tag{0});
    visit("replica_id", self.replica_id, Until{14});
    visit("replica_state", self.replica_state, Since{15}, Tag{1});
    visit("max_wait_ms", self.max_wait_ms);
    visit("min_bytes", self.min_bytes);
    visit("max_bytes", self.max_bytes);
    visit("isolation_level", self.isolation_level);
    visit("session_id", self.session_id, Since{7});
    visit("session_epoch", self.session_epoch, Since{7});
    visit("topics", self.topics);
    visit("forgotten_topics_data", self.forgotten_topics_data, Since{7});
    visit("rack_id", self.rack_id, Since{11});
  }
};

struct FetchResponse {
  static constexpr Api api = FetchRequest::api;

  struct DivergingEpoch {
    Epoch epoch = none_of<Epoch>;
    Offset end_offset = none_of<Offset>;

    static void fields(auto& self, auto& visit) {
      visit("epoch", self.epoch);
      visit("end_offset", self.end_offset);
    }
  };

  struct SnapshotId {
    Offset end_offset = none_of<Offset>;
    Epoch epoch = none_of<Epoch>;

    static void fields(auto& self, auto& visit) {
      visit("end_offset", self.end_offset);
      visit("epoch", self.epoch);
    }
  };

  struct AbortedTransaction {
    ProducerId producer_id{};
    Offset first_offset{};

    static void fields(auto& self, auto& visit) {
      visit("producer_id", self.producer_id);
      visit("first_offset", self.first_offset);
    }
  };

  struct Partition {
    PartitionId partition_index{};
    ErrorCode error{};
    Offset high_watermark{};
    Offset last_stable_offset = none_of<Offset>;
    Offset log_start_offset = none_of<Offset>;
    DivergingEpoch diverging_epoch;
    CurrentLeader current_leader;
    SnapshotId snapshot_id;
    std::optional<std::vector<AbortedTransaction>> aborted_transactions;
    NodeId preferred_read_replica = none_of<NodeId>;
    Payload records;  // The last batch may be cut off.

    static void fields(auto& self, auto& visit) {
      visit("partition_index", self.partition_index);
      visit("error", self.error);
      visit("high_watermark", self.high_watermark);
      visit("last_stable_offset", self.last_stable_offset);
      visit("log_start_offset", self.log_start_offset, Since{5});
      visit("diverging_epoch", self.diverging_epoch, Since{12}, Tag{0});
      visit("current_leader", self.current_leader, Since{12}, Tag{1});
      visit("snapshot_id", self.snapshot_id, Since{12}, Tag{2});
      visit("aborted_transactions", self.aborted_transactions);
      visit("preferred_read_replica", self.preferred_read_replica, Since{11});
      visit("records", self.records);
    }
  };

  struct Topic {
    std::string topic;
    TopicId topic_id;
    std::vector<Partition> partitions;

    static void fields(auto& self, auto& visit) {
      visit("topic", self.topic, Until{12});
      visit("topic_id", self.topic_id, Since{13});
      visit("partitions", self.partitions);
    }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error{};
  std::int32_t session_id = 0;
  std::vector<Topic> responses;
  std::vector<NodeEndpoint> node_endpoints;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("error", self.error, Since{7});
    visit("session_id", self.session_id, Since{7});
    visit("responses", self.responses);
    visit("node_endpoints", self.node_endpoints, Since{16}, Tag{0});
  }
};

}  // namespace klog::protocol
