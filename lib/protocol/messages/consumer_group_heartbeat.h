// All that a member says and hears under KIP-848. A null field has not changed since its last heartbeat.
#pragma once

#include "protocol/messages/common.h"

namespace klog::protocol {

struct ConsumerGroupHeartbeatResponse;

struct ConsumerGroupHeartbeatRequest {
  static constexpr Api api{
      .name = "ConsumerGroupHeartbeat", .key = 68, .min_version = 0, .max_version = 1, .flexible_since = 0};
  using Response = ConsumerGroupHeartbeatResponse;

  struct TopicPartitions {
    TopicId topic_id;
    std::vector<PartitionId> partitions;

    static void fields(auto& self, auto& visit) {
      visit("topic_id", self.topic_id);
      visit("partitions", self.partitions);
    }
  };

  std::string group_id;
  std::string member_id;
  Generation member_epoch{};
  std::optional<std::string> instance_id;
  std::optional<std::string> rack_id;
  std::int32_t rebalance_timeout_ms = -1;
  std::optional<std::vector<std::string>> subscribed_topic_names;
  std::optional<std::string> subscribed_topic_regex;
  std::optional<std::string> server_assignor;
  std::optional<std::vector<TopicPartitions>> topic_partitions;

  static void fields(auto& self, auto& visit) {
    visit("group_id", self.group_id);
    visit("member_id", self.member_id);
    visit("member_epoch", self.member_epoch);
    visit("instance_id", self.instance_id);
    visit("rack_id", self.rack_id);
    visit("rebalance_timeout_ms", self.rebalance_timeout_ms);
    visit("subscribed_topic_names", self.subscribed_topic_names);
    visit("subscribed_topic_regex", self.subscribed_topic_regex, Since{1});
    visit("server_assignor", self.server_assignor);
    visit("topic_partitions", self.topic_partitions);
  }
};

struct ConsumerGroupHeartbeatResponse {
  static constexpr Api api = ConsumerGroupHeartbeatRequest::api;

  struct TopicPartitions {
    TopicId topic_id;
    std::vector<PartitionId> partitions;

    static void fields(auto& self, auto& visit) {
      visit("topic_id", self.topic_id);
      visit("partitions", self.partitions);
    }
  };
  struct Assignment {
    std::vector<TopicPartitions> topic_partitions;

    static void fields(auto& self, auto& visit) { visit("topic_partitions", self.topic_partitions); }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error{};
  std::optional<std::string> error_message;
  std::optional<std::string> member_id;
  Generation member_epoch{};
  std::int32_t heartbeat_interval_ms = 0;
  std::optional<Assignment> assignment;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("error", self.error);
    visit("error_message", self.error_message);
    visit("member_id", self.member_id);
    visit("member_epoch", self.member_epoch);
    visit("heartbeat_interval_ms", self.heartbeat_interval_ms);
    visit("assignment", self.assignment);
  }
};

}  // namespace klog::protocol
