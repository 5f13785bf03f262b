// Which broker coordinates a group or a transaction. From version 4 it takes several keys.
#pragma once

#include "protocol/fields.h"

namespace klog::protocol {

enum class CoordinatorType : std::int8_t { group = 0, transaction = 1, share = 2 };

struct FindCoordinatorResponse;

struct FindCoordinatorRequest {
  static constexpr Api api{
      .name = "FindCoordinator", .key = 10, .min_version = 0, .max_version = 6, .flexible_since = 3};
  using Response = FindCoordinatorResponse;

  std::string key;
  CoordinatorType key_type{};
  std::vector<std::string> coordinator_keys;

  static void fields(auto& self, auto& visit) {
    visit("key", self.key, Until{3});
    visit("key_type", self.key_type, Since{1});
    visit("coordinator_keys", self.coordinator_keys, Since{4});
  }
};

struct FindCoordinatorResponse {
  static constexpr Api api = FindCoordinatorRequest::api;

  struct Coordinator {
    std::string key;
    NodeId node_id{};
    std::string host;
    std::int32_t port = 0;
    ErrorCode error{};
    std::optional<std::string> error_message;

    static void fields(auto& self, auto& visit) {
      visit("key", self.key);
      visit("node_id", self.node_id);
      visit("host", self.host);
      visit("port", self.port);
      visit("error", self.error);
      visit("error_message", self.error_message);
    }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error{};
  std::optional<std::string> error_message;
  NodeId node_id{};
  std::string host;
  std::int32_t port = 0;
  std::vector<Coordinator> coordinators;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms, Since{1});
    visit("error", self.error, Until{3});
    visit("error_message", self.error_message, Since{1}, Until{3});
    visit("node_id", self.node_id, Until{3});
    visit("host", self.host, Until{3});
    visit("port", self.port, Until{3});
    visit("coordinators", self.coordinators, Since{4});
  }
};

}  // namespace klog::protocol
