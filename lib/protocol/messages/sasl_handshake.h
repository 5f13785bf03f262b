// Chooses a SASL mechanism. After version 0 its tokens come as bare frames, and after 1 in SaslAuthenticate.
#pragma once

#include "protocol/fields.h"

namespace klog::protocol {

struct SaslHandshakeResponse;

struct SaslHandshakeRequest {
  static constexpr Api api{
      .name = "SaslHandshake", .key = 17, .min_version = 0, .max_version = 1, .flexible_since = newest_version};
  using Response = SaslHandshakeResponse;

  std::string mechanism;

  static void fields(auto& self, auto& visit) { visit("mechanism", self.mechanism); }
};

struct SaslHandshakeResponse {
  static constexpr Api api = SaslHandshakeRequest::api;

  ErrorCode error{};
  std::vector<std::string> mechanisms;

  static void fields(auto& self, auto& visit) {
    visit("error", self.error);
    visit("mechanisms", self.mechanisms);
  }
};

}  // namespace klog::protocol
