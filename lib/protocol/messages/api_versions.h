// The first request on a connection: which requests the broker serves, at which versions.
#pragma once

#include "protocol/fields.h"

namespace klog::protocol {

struct ApiVersionsResponse;

struct ApiVersionsRequest {
  static constexpr Api api{.name = "ApiVersions", .key = 18, .min_version = 0, .max_version = 5, .flexible_since = 3};
  using Response = ApiVersionsResponse;

  std::string client_software_name;
  std::string client_software_version;
  std::optional<std::string> cluster_id;  // With node_id, whom the client believes it has reached.
  NodeId node_id = none_of<NodeId>;

  static void fields(auto& self, auto& visit) {
    visit("client_software_name", self.client_software_name, Since{3});
    visit("client_software_version", self.client_software_version, Since{3});
    visit("cluster_id", self.cluster_id, Since{5});
    visit("node_id", self.node_id, Since{5});
  }
};

struct ApiVersionsResponse {
  static constexpr Api api = ApiVersionsRequest::api;

  struct ApiVersion {
    std::int16_t api_key = 0;
    Version min_version = 0;
    Version max_version = 0;

    static constexpr ApiVersion of(const Api& served) {
      return {served.key, served.advertised_min_version, served.max_version};
    }

    static void fields(auto& self, auto& visit) {
      visit("api_key", self.api_key);
      visit("min_version", self.min_version);
      visit("max_version", self.max_version);
    }
  };

  struct SupportedFeature {
    std::string name;
    std::int16_t min_version = 0;
    std::int16_t max_version = 0;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("min_version", self.min_version);
      visit("max_version", self.max_version);
    }
  };

  struct FinalizedFeature {
    std::string name;
    std::int16_t max_version_level = 0;
    std::int16_t min_version_level = 0;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("max_version_level", self.max_version_level);
      visit("min_version_level", self.min_version_level);
    }
  };

  ErrorCode error{};
  std::vector<ApiVersion> api_keys;
  std::int32_t throttle_time_ms = 0;
  std::vector<SupportedFeature> supported_features;
  std::int64_t finalized_features_epoch = -1;
  std::vector<FinalizedFeature> finalized_features;
  bool zk_migration_ready = false;

  static void fields(auto& self, auto& visit) {
    visit("error", self.error);
    visit("api_keys", self.api_keys);
    visit("throttle_time_ms", self.throttle_time_ms, Since{1});
    visit("supported_features", self.supported_features, Since{3}, Tag{0});
    visit("finalized_features_epoch", self.finalized_features_epoch, Since{3}, Tag{1});
    visit("finalized_features", self.finalized_features, Since{3}, Tag{2});
    visit("zk_migration_ready", self.zk_migration_ready, Since{3}, Tag{3});
  }
};

}  // namespace klog::protocol
