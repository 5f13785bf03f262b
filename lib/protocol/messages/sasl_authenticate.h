// One round of a SASL login.
#pragma once

#include "base/bytes.h"
#include "protocol/fields.h"

namespace klog::protocol {

struct SaslAuthenticateResponse;

struct SaslAuthenticateRequest {
  static constexpr Api api{
      .name = "SaslAuthenticate", .key = 36, .min_version = 0, .max_version = 2, .flexible_since = 2};
  using Response = SaslAuthenticateResponse;

  Bytes auth_bytes;

  static void fields(auto& self, auto& visit) { visit("auth_bytes", self.auth_bytes); }
};

struct SaslAuthenticateResponse {
  static constexpr Api api = SaslAuthenticateRequest::api;

  ErrorCode error{};
  std::optional<std::string> error_message;
  Bytes auth_bytes;
  std::int64_t session_lifetime_ms = 0;

  static void fields(auto& self, auto& visit) {
    visit("error", self.error);
    visit("error_message", self.error_message);
    visit("auth_bytes", self.auth_bytes);
    visit("session_lifetime_ms", self.session_lifetime_ms, Since{1});
  }
};

}  // namespace klog::protocol
