// The leader of a classic group hands in the assignment, and every member gets its part.
#pragma once

#include "protocol/messages/common.h"

namespace klog::protocol {

struct SyncGroupResponse;

struct SyncGroupRequest {
  static constexpr Api api{.name = "SyncGroup", .key = 14, .min_version = 0, .max_version = 5, .flexible_since = 4};
  using Response = SyncGroupResponse;

  struct Assignment {
    std::string member_id;
    Bytes assignment;

    static void fields(auto& self, auto& visit) {
      visit("member_id", self.member_id);
      visit("assignment", self.assignment);
    }
  };

  std::string group_id;
  Generation generation_id{};
  std::string member_id;
  std::optional<std::string> group_instance_id;
  std::optional<std::string> protocol_type;
  std::optional<std::string> protocol_name;
  std::vector<Assignment> assignments;

  static void fields(auto& self, auto& visit) {
    visit("group_id", self.group_id);
    visit("generation_id", self.generation_id);
    visit("member_id", self.member_id);
    visit("group_instance_id", self.group_instance_id, Since{3});
    visit("protocol_type", self.protocol_type, Since{5});
    visit("protocol_name", self.protocol_name, Since{5});
    visit("assignments", self.assignments);
  }
};

struct SyncGroupResponse {
  static constexpr Api api = SyncGroupRequest::api;

  std::int32_t throttle_time_ms = 0;
  ErrorCode error{};
  std::optional<std::string> protocol_type;
  std::optional<std::string> protocol_name;
  Bytes assignment;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms, Since{1});
    visit("error", self.error);
    visit("protocol_type", self.protocol_type, Since{5});
    visit("protocol_name", self.protocol_name, Since{5});
    visit("assignment", self.assignment);
  }
};

}  // namespace klog::protocol
