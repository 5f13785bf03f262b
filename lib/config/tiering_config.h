#pragma once

#include <cstdint>
#include <string>

#include "base/time.h"

namespace klog::config {

// A node's settings for tiered storage. tiering_settings.cpp names and describes each.
struct TieringConfig {
  std::string url;  // Empty if there is no store.
  std::string s3_endpoint, s3_region, s3_ca_file;
  enum class PathStyle : std::uint8_t { automatic, always, never } s3_path_style{};

  std::int64_t cache_bytes{};
  Duration sweep_interval{};
};

}  // namespace klog::config
