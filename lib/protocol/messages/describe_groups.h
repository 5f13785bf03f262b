// The members of classic groups.
#pragma once

#include "protocol/messages/common.h"

namespace klog::protocol {

struct DescribeGroupsResponse;

struct DescribeGroupsRequest {
  static constexpr Api api{
      .name = "DescribeGroups", .key = 15, .min_version = 0, .max_version = 6, .flexible_since = 5};
  using Response = DescribeGroupsResponse;

  std::vector<std::string> groups;
  bool include_authorized_operations = false;

  static void fields(auto& self, auto& visit) {
    visit("groups", self.groups);
    visit("include_authorized_operations", self.include_authorized_operations, Since{3});
  }
};

struct DescribeGroupsResponse {
  static constexpr Api api = DescribeGroupsRequest::api;

  struct Member {
    std::string member_id;
    std::optional<std::string> group_instance_id;
    std::string client_id;
    std::string client_host;
    Bytes member_metadata;
    Bytes member_assignment;

    static void fields(auto& self, auto& visit) {
      visit("member_id", self.member_id);
      visit("group_instance_id", self.group_instance_id, Since{4});
      visit("client_id", self.client_id);
      visit("client_host", self.client_host);
      visit("member_metadata", self.member_metadata);
      visit("member_assignment", self.member_assignment);
    }
  };
  struct Group {
    ErrorCode error{};
    std::optional<std::string> error_message;
    std::string group_id;
    std::string group_state;
    std::string protocol_type;
    std::string protocol_data;
    std::vector<Member> members;
    std::int32_t authorized_operations = operations_omitted;

    static void fields(auto& self, auto& visit) {
      visit("error", self.error);
      visit("error_message", self.error_message, Since{6});
      visit("group_id", self.group_id);
      visit("group_state", self.group_state);
      visit("protocol_type", self.protocol_type);
      visit("protocol_data", self.protocol_data);
      visit("members", self.members);
      visit("authorized_operations", self.authorized_operations, Since{3});
    }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Group> groups;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms, Since{1});
    visit("groups", self.groups);
  }
};

}  // namespace klog::protocol
