// The members of KIP-848 groups, with what they own and what they are to own.
#pragma once

#include "protocol/messages/common.h"

namespace klog::protocol {

struct ConsumerGroupDescribeResponse;

struct ConsumerGroupDescribeRequest {
  static constexpr Api api{
      .name = "ConsumerGroupDescribe", .key = 69, .min_version = 0, .max_version = 1, .flexible_since = 0};
  using Response = ConsumerGroupDescribeResponse;

  std::vector<std::string> group_ids;
  bool include_authorized_operations = false;

  static void fields(auto& self, auto& visit) {
    visit("group_ids", self.group_ids);
    visit("include_authorized_operations", self.include_authorized_operations);
  }
};

struct ConsumerGroupDescribeResponse {
  static constexpr Api api = ConsumerGroupDescribeRequest::api;

  struct TopicPartitions {
    TopicId topic_id;
    std::string topic_name;
    std::vector<PartitionId> partitions;

    static void fields(auto& self, auto& visit) {
      visit("topic_id", self.topic_id);
      visit("topic_name", self.topic_name);
      visit("partitions", self.partitions);
    }
  };
  struct Assignment {
    std::vector<TopicPartitions> topic_partitions;

    static void fields(auto& self, auto& visit) { visit("topic_partitions", self.topic_partitions); }
  };
  struct Member {
    std::string member_id;
    std::optional<std::string> instance_id;
    std::optional<std::string> rack_id;
    Generation member_epoch{};
    std::string client_id;
    std::string client_host;
    std::vector<std::string> subscribed_topic_names;
    std::optional<std::string> subscribed_topic_regex;
    Assignment assignment;
    Assignment target_assignment;
    std::int8_t member_type = -1;

    static void fields(auto& self, auto& visit) {
      visit("member_id", self.member_id);
      visit("instance_id", self.instance_id);
      visit("rack_id", self.rack_id);
      visit("member_epoch", self.member_epoch);
      visit("client_id", self.client_id);
      visit("client_host", self.client_host);
      visit("subscribed_topic_names", self.subscribed_topic_names);
      visit("subscribed_topic_regex", self.subscribed_topic_regex);
      visit("assignment", self.assignment);
      visit("target_assignment", self.target_assignment);
      visit("member_type", self.member_type, Since{1});
    }
  };
  struct Group {
    ErrorCode error{};
    std::optional<std::string> error_message;
    std::string group_id;
    std::string group_state;
    Generation group_epoch{};
    Generation assignment_epoch{};
    std::string assignor_name;
    std::vector<Member> members;
    std::int32_t authorized_operations = operations_omitted;

    static void fields(auto& self, auto& visit) {
      visit("error", self.error);
      visit("error_message", self.error_message);
      visit("group_id", self.group_id);
      visit("group_state", self.group_state);
      visit("group_epoch", self.group_epoch);
      visit("assignment_epoch", self.assignment_epoch);
      visit("assignor_name", self.assignor_name);
      visit("members", self.members);
      visit("authorized_operations", self.authorized_operations);
    }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Group> groups;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("groups", self.groups);
  }
};

}  // namespace klog::protocol
