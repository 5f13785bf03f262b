// Removes the ACLs that filters match, and says which those were.
#pragma once

#include "protocol/acl.h"

namespace klog::protocol {

struct DeleteAclsResponse;

struct DeleteAclsRequest {
  static constexpr Api api{.name = "DeleteAcls", .key = 31, .min_version = 1, .max_version = 3, .flexible_since = 2};
  using Response = DeleteAclsResponse;

  std::vector<AclFilter> filters;

  static void fields(auto& self, auto& visit) { visit("filters", self.filters); }
};

struct DeleteAclsResponse {
  static constexpr Api api = DeleteAclsRequest::api;

  struct Match {
    ErrorCode error{};
    std::optional<std::string> error_message;
    Acl acl;

    static void fields(auto& self, auto& visit) {
      visit("error", self.error);
      visit("error_message", self.error_message);
      Acl::fields(self.acl, visit, "pattern_type");
    }
  };

  struct Outcome {
    ErrorCode error{};
    std::optional<std::string> error_message;
    std::vector<Match> matching_acls;

    static void fields(auto& self, auto& visit) {
      visit("error", self.error);
      visit("error_message", self.error_message);
      visit("matching_acls", self.matching_acls);
    }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Outcome> filter_results;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("filter_results", self.filter_results);
  }
};

}  // namespace klog::protocol
