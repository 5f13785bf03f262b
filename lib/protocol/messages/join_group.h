// Enters a classic group's next generation. The answer comes when every member has joined, or time is up.
#pragma once

#include "protocol/messages/common.h"

namespace klog::protocol {

inline constexpr std::string_view consumer_protocol_type = "consumer";

struct JoinGroupResponse;

struct JoinGroupRequest {
  static constexpr Api api{.name = "JoinGroup", .key = 11, .min_version = 0, .max_version = 9, .flexible_since = 6};
  using Response = JoinGroupResponse;

  struct Protocol {
    std::string name;
    Bytes metadata;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("metadata", self.metadata);
    }
  };

  std::string group_id;
  std::int32_t session_timeout_ms = 0;
  std::int32_t rebalance_timeout_ms = -1;
  std::string member_id;
  std::optional<std::string> group_instance_id;
  std::string protocol_type;
  std::vector<Protocol> protocols;
  std::optional<std::string> reason;

  static void fields(auto& self, auto& visit) {
    visit("group_id", self.group_id);
    visit("session_timeout_ms", self.session_timeout_ms);
    visit("rebalance_timeout_ms", self.rebalance_timeout_ms, Since{1});
    visit("member_id", self.member_id);
    visit("group_instance_id", self.group_instance_id, Since{5});
    visit("protocol_type", self.protocol_type);
    visit("protocols", self.protocols);
    visit("reason", self.reason, Since{8});
  }
};

struct JoinGroupResponse {
  static constexpr Api api = JoinGroupRequest::api;

  struct Member {
    std::string member_id;
    std::optional<std::string> group_instance_id;
    Bytes metadata;

    static void fields(auto& self, auto& visit) {
      visit("member_id", self.member_id);
      visit("group_instance_id", self.group_instance_id, Since{5});
      visit("metadata", self.metadata);
    }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error{};
  Generation generation_id = none_of<Generation>;
  std::optional<std::string> protocol_type;
  std::optional<std::string> protocol_name;
  std::string leader;
  bool skip_assignment = false;
  std::string member_id;
  std::vector<Member> members;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms, Since{2});
    visit("error", self.error);
    visit("generation_id", self.generation_id);
    visit("protocol_type", self.protocol_type, Since{7});
    visit("protocol_name", self.protocol_name, NullSince{7});
    visit("leader", self.leader);
    visit("skip_assignment", self.skip_assignment, Since{9});
    visit("member_id", self.member_id);
    visit("members", self.members);
  }
};

}  // namespace klog::protocol
