// Sets, deletes, appends to or subtracts from single settings of a topic or broker.
#pragma once

#include "protocol/messages/common.h"

namespace klog::protocol {

struct IncrementalAlterConfigsResponse;

struct IncrementalAlterConfigsRequest {
  static constexpr Api api{
      .name = "IncrementalAlterConfigs", .key = 44, .min_version = 0, .max_version = 1, .flexible_since = 1};
  using Response = IncrementalAlterConfigsResponse;

  struct Config {
    std::string name;
    std::int8_t config_operation = 0;
    std::optional<std::string> value;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("config_operation", self.config_operation);
      visit("value", self.value);
    }
  };
  struct Resource {
    ResourceType resource_type{};
    std::string resource_name;
    std::vector<Config> configs;

    static void fields(auto& self, auto& visit) {
      visit("resource_type", self.resource_type);
      visit("resource_name", self.resource_name);
      visit("configs", self.configs);
    }
  };

  std::vector<Resource> resources;
  bool validate_only = false;

  static void fields(auto& self, auto& visit) {
    visit("resources", self.resources);
    visit("validate_only", self.validate_only);
  }
};

struct IncrementalAlterConfigsResponse {
  static constexpr Api api = IncrementalAlterConfigsRequest::api;

  struct Outcome {
    ErrorCode error{};
    std::optional<std::string> error_message;
    ResourceType resource_type{};
    std::string resource_name;

    static void fields(auto& self, auto& visit) {
      visit("error", self.error);
      visit("error_message", self.error_message);
      visit("resource_type", self.resource_type);
      visit("resource_name", self.resource_name);
    }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Outcome> responses;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("responses", self.responses);
  }
};

}  // namespace klog::protocol
