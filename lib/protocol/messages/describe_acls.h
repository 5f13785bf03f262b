// The ACLs that a filter matches, by resource.
#pragma once

#include "protocol/acl.h"

namespace klog::protocol {

struct DescribeAclsResponse;

struct DescribeAclsRequest {
  static constexpr Api api{.name = "DescribeAcls", .key = 29, .min_version = 1, .max_version = 3, .flexible_since = 2};
  using Response = DescribeAclsResponse;

  AclFilter filter;

  static void fields(auto& self, auto& visit) { AclFilter::fields(self.filter, visit); }
};

struct DescribeAclsResponse {
  static constexpr Api api = DescribeAclsRequest::api;

  struct Entry {
    std::string principal;
    std::string host;
    AclOperation operation{};
    AclPermission permission_type{};

    static void fields(auto& self, auto& visit) {
      visit("principal", self.principal);
      visit("host", self.host);
      visit("operation", self.operation);
      visit("permission_type", self.permission_type);
    }
  };

  struct Resource {
    AclResource resource_type{};
    std::string resource_name;
    AclPattern pattern_type = AclPattern::literal;
    std::vector<Entry> acls;

    static void fields(auto& self, auto& visit) {
      visit("resource_type", self.resource_type);
      visit("resource_name", self.resource_name);
      visit("pattern_type", self.pattern_type);
      visit("acls", self.acls);
    }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error{};
  std::optional<std::string> error_message;
  std::vector<Resource> resources;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("error", self.error);
    visit("error_message", self.error_message);
    visit("resources", self.resources);
  }
};

}  // namespace klog::protocol
