// Takes members out of a classic group. From version 3 it names several, also by instance id.
#pragma once

#include "protocol/messages/common.h"

namespace klog::protocol {

struct LeaveGroupResponse;

struct LeaveGroupRequest {
  static constexpr Api api{.name = "LeaveGroup", .key = 13, .min_version = 0, .max_version = 5, .flexible_since = 4};
  using Response = LeaveGroupResponse;

  struct Member {
    std::string member_id;
    std::optional<std::string> group_instance_id;
    std::optional<std::string> reason;

    static void fields(auto& self, auto& visit) {
      visit("member_id", self.member_id);
      visit("group_instance_id", self.group_instance_id);
      visit("reason", self.reason, Since{5});
    }
  };

  std::string group_id;
  std::string member_id;
  std::vector<Member> members;

  static void fields(auto& self, auto& visit) {
    visit("group_id", self.group_id);
    visit("member_id", self.member_id, Until{2});
    visit("members", self.members, Since{3});
  }
};

struct LeaveGroupResponse {
  static constexpr Api api = LeaveGroupRequest::api;

  struct Member {
    std::string member_id;
    std::optional<std::string> group_instance_id;
    ErrorCode error{};

    static void fields(auto& self, auto& visit) {
      visit("member_id", self.member_id);
      visit("group_instance_id", self.group_instance_id);
      visit("error", self.error);
    }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error{};
  std::vector<Member> members;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms, Since{1});
    visit("error", self.error);
    visit("members", self.members, Since{3});
  }
};

}  // namespace klog::protocol
