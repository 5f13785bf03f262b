// Makes a node that follows the metadata log a voter.
#pragma once

#include "protocol/fields.h"

namespace klog::protocol {

struct AddRaftVoterResponse;

struct AddRaftVoterRequest {
  static constexpr Api api{.name = "AddRaftVoter", .key = 80, .min_version = 0, .max_version = 1, .flexible_since = 0};
  using Response = AddRaftVoterResponse;

  struct Listener {
    std::string name;
    std::string host;
    std::uint16_t port = 0;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("host", self.host);
      visit("port", self.port);
    }
  };

  std::optional<std::string> cluster_id;
  std::int32_t timeout_ms = 0;
  NodeId voter_id{};
  Uuid voter_directory_id;
  std::vector<Listener> listeners;
  bool ack_when_committed = true;

  static void fields(auto& self, auto& visit) {
    visit("cluster_id", self.cluster_id);
    visit("timeout_ms", self.timeout_ms);
    visit("voter_id", self.voter_id);
    visit("voter_directory_id", self.voter_directory_id);
    visit("listeners", self.listeners);
    visit("ack_when_committed", self.ack_when_committed, Since{1});
  }
};

struct AddRaftVoterResponse {
  static constexpr Api api = AddRaftVoterRequest::api;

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
