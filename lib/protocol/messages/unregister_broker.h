// Has the cluster forget a broker that is gone for good.
#pragma once

#include "protocol/fields.h"

namespace klog::protocol {

struct UnregisterBrokerResponse;

struct UnregisterBrokerRequest {
  static constexpr Api api{
      .name = "UnregisterBroker", .key = 64, .min_version = 0, .max_version = 0, .flexible_since = 0};
  using Response = UnregisterBrokerResponse;

  NodeId broker_id{};

  static void fields(auto& self, auto& visit) { visit("broker_id", self.broker_id); }
};

struct UnregisterBrokerResponse {
  static constexpr Api api = UnregisterBrokerRequest::api;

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
