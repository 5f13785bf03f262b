// Takes the vote in the metadata quorum away from a node.
#pragma once

#include "protocol/fields.h"

namespace klog::protocol {

struct RemoveRaftVoterResponse;

struct RemoveRaftVoterRequest {
  static constexpr Api api{
      .name = "RemoveRaftVoter", .key = 81, .min_version = 0, .max_version = 0, .flexible_since = 0};
  using Response = RemoveRaftVoterResponse;

  std::optional<std::string> cluster_id;
  NodeId voter_id{};
  Uuid voter_directory_id;

  static void fields(auto& self, auto& visit) {
    visit("cluster_id", self.cluster_id);
    visit("voter_id", self.voter_id);
    visit("voter_directory_id", self.voter_directory_id);
  }
};

struct RemoveRaftVoterResponse {
  static constexpr Api api = RemoveRaftVoterRequest::api;

  std::int32_t throttle_time_ms = 0;
  ErrorCode error{};
  std::optional<std::string> error_message;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("error", self.error);
    visit("error_message", self.error_message);
  }
};

}  // namespace klog::protocol
