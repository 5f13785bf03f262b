// The groups that one broker coordinates.
#pragma once

#include "protocol/messages/common.h"

namespace klog::protocol {

struct ListGroupsResponse;

struct ListGroupsRequest {
  static constexpr Api api{.name = "ListGroups", .key = 16, .min_version = 0, .max_version = 5, .flexible_since = 3};
  using Response = ListGroupsResponse;

  std::vector<std::string> states_filter;
  std::vector<std::string> types_filter;

  static void fields(auto& self, auto& visit) {
    visit("states_filter", self.states_filter, Since{4});
    visit("types_filter", self.types_filter, Since{5});
  }
};

struct ListGroupsResponse {
  static constexpr Api api = ListGroupsRequest::api;

  struct Group {
    std::string group_id;
    std::string protocol_type;
    std::string group_state;
    std::string group_type;

    static void fields(auto& self, auto& visit) {
      visit("group_id", self.group_id);
      visit("protocol_type", self.protocol_type);
      visit("group_state", self.group_state, Since{4});
      visit("group_type", self.group_type, Since{5});
    }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error{};
  std::vector<Group> groups;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms, Since{1});
    visit("error", self.error);
    visit("groups", self.groups);
  }
};

}  // namespace klog::protocol
