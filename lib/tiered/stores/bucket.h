#pragma once

#include <string>

#include "base/result.h"
#include "config/tiering_config.h"
#include "tiered/stores/environment.h"

namespace klog::tiered::stores {

// Where the settings say that the objects are.
struct Bucket {
  std::string name;
  std::string prefix;  // Empty, or ends with a slash.
  std::string region;
  std::string url;  // Ends with a slash, which the prefix and a key follow.

  // Errors never repeat the URL or the endpoint, since a malformed one may hold a password.
  static Result<Bucket> resolve(const config::TieringConfig& config, const Environment& environment);
};

}  // namespace klog::tiered::stores
