// The settings of topics and brokers, and where each value comes from.
#pragma once

#include "protocol/fields.h"
#include "protocol/messages/common.h"

namespace klog::protocol {

struct DescribeConfigsResponse;

struct DescribeConfigsRequest {
  static constexpr Api api{
      .name = "DescribeConfigs", .key = 32, .min_version = 1, .max_version = 4, .flexible_since = 4};
  using Response = DescribeConfigsResponse;

  struct Resource {
    ResourceType resource_type{};
    std::string resource_name;
    std::optional<std::vector<std::string>> configuration_keys;  // Null means all.

    static void fields(auto& self, auto& visit) {
      visit("resource_type", self.resource_type);
      visit("resource_name", self.resource_name);
      visit("configuration_keys", self.configuration_keys);
    }
  };

  std::vector<Resource> resources;
  bool include_synonyms = false;
  bool include_documentation = false;

  static void fields(auto& self, auto& visit) {
    visit("resources", self.resources);
    visit("include_synonyms", self.include_synonyms);
    visit("include_documentation", self.include_documentation, Since{3});
  }
};

struct DescribeConfigsResponse {
  static constexpr Api api = DescribeConfigsRequest::api;

  struct Synonym {
    std::string name;
    std::optional<std::string> value;
    ConfigSource source{};

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("value", self.value);
      visit("source", self.source);
    }
  };

  struct Config {
    std::string name;
    std::optional<std::string> value;
    bool read_only = false;
    ConfigSource config_source = ConfigSource::not_given;
    bool is_sensitive = false;
    std::vector<Synonym> synonyms;
    ConfigType config_type{};
    std::optional<std::string> documentation;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("value", self.value);
      visit("read_only", self.read_only);
      visit("config_source", self.config_source);
      visit("is_sensitive", self.is_sensitive);
      visit("synonyms", self.synonyms);
      visit("config_type", self.config_type, Since{3});
      visit("documentation", self.documentation, Since{3});
    }
  };

  struct Resource {
    ErrorCode error{};
    std::optional<std::string> error_message;
    ResourceType resource_type{};
    std::string resource_name;
    std::vector<Config> configs;

    static void fields(auto& self, auto& visit) {
      visit("error", self.error);
      visit("error_message", self.error_message);
      visit("resource_type", self.resource_type);
      visit("resource_name", self.resource_name);
      visit("configs", self.configs);
    }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Resource> results;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("results", self.results);
  }
};

}  // namespace klog::protocol
