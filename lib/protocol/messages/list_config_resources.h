// The things that have settings. Version 0 lists only subscriptions to client metrics.
#pragma once

#include "protocol/messages/common.h"

namespace klog::protocol {

struct ListConfigResourcesResponse;

struct ListConfigResourcesRequest {
  static constexpr Api api{
      .name = "ListConfigResources", .key = 74, .min_version = 0, .max_version = 1, .flexible_since = 0};
  using Response = ListConfigResourcesResponse;

  std::vector<std::int8_t> resource_types;

  static void fields(auto& self, auto& visit) { visit("resource_types", self.resource_types, Since{1}); }
};

struct ListConfigResourcesResponse {
  static constexpr Api api = ListConfigResourcesRequest::api;

  struct Resource {
    std::string resource_name;
    ResourceType resource_type{16};

    static void fields(auto& self, auto& visit) {
      visit("resource_name", self.resource_name);
      visit("resource_type", self.resource_type, Since{1});
    }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error{};
  std::vector<Resource> config_resources;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("error", self.error);
    visit("config_resources", self.config_resources);
  }
};

}  // namespace klog::protocol
