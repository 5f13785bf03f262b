// Adds ACLs. That one exists is no error.
#pragma once

#include "protocol/acl.h"

namespace klog::protocol {

struct CreateAclsResponse;

struct CreateAclsRequest {
  static constexpr Api api{.name = "CreateAcls", .key = 30, .min_version = 1, .max_version = 3, .flexible_since = 2};
  using Response = CreateAclsResponse;

  std::vector<Acl> creations;

  static void fields(auto& self, auto& visit) { visit("creations", self.creations); }
};

struct CreateAclsResponse {
  static constexpr Api api = CreateAclsRequest::api;

  struct Outcome {
    ErrorCode error{};
    std::optional<std::string> error_message;

    static void fields(auto& self, auto& visit) {
      visit("error", self.error);
      visit("error_message", self.error_message);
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
