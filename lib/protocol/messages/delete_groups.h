// Removes groups that have no members, with their offsets.
#pragma once

#include "protocol/messages/common.h"

namespace klog::protocol {

struct DeleteGroupsResponse;

struct DeleteGroupsRequest {
  static constexpr Api api{.name = "DeleteGroups", .key = 42, .min_version = 0, .max_version = 3, .flexible_since = 2};
  using Response = DeleteGroupsResponse;

  std::vector<std::string> groups_names;

  static void fields(auto& self, auto& visit) { visit("groups_names", self.groups_names); }
};

struct DeleteGroupsResponse {
  static constexpr Api api = DeleteGroupsRequest::api;

  struct Outcome {
    std::string group_id;
    ErrorCode error{};
    std::optional<std::string> error_message;

    static void fields(auto& self, auto& visit) {
      visit("group_id", self.group_id);
      visit("error", self.error);
      visit("error_message", self.error_message, Since{3});
    }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Outcome> results;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("results", self.results);
  }
};

}  // namespace klog::protocol
