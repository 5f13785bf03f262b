// Keeps a member of a classic group alive, and tells it of a rebalance.
#pragma once

#include "protocol/messages/common.h"

namespace klog::protocol {

struct HeartbeatResponse;

struct HeartbeatRequest {
  static constexpr Api api{.name = "Heartbeat", .key = 12, .min_version = 0, .max_version = 4, .flexible_since = 4};
  using Response = HeartbeatResponse;

  std::string group_id;
  Generation generation_id{};
  std::string member_id;
  std::optional<std::string> group_instance_id;

  static void fields(auto& self, auto& visit) {
    visit("group_id", self.group_id);
    visit("generation_id", self.generation_id);
    visit("member_id", self.member_id);
    visit("group_instance_id", self.group_instance_id, Since{3});
  }
};

struct HeartbeatResponse {
  static constexpr Api api = HeartbeatRequest::api;

  std::int32_t throttle_time_ms = 0;
  ErrorCode error{};

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms, Since{1});
    visit("error", self.error);
  }
};

}  // namespace klog::protocol
