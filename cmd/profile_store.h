// Profiles: clusters by name, each with its client settings. A stored one is the file NAME.properties in a folder
// that only its owner can enter, and each running dev cluster is the profile dev:NAME.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/properties.h"

namespace klog::cmd {

struct Profile {
  std::string name;
  config::Properties settings;  // As they were given, with ${env:VAR} unexpanded.
  bool read_only = false;

  // Its bootstrap.servers, in either spelling. Empty if it has none.
  std::string brokers() const;
};

// A name that is unknown is `invalid_usage`, and a dev cluster that is down `cluster_unreachable`.
Result<Profile> load_profile(std::string_view name);
// The stored ones, then the dev clusters.
std::vector<std::string> profile_names();

// Replaces the file in one step, and gives it mode 0600.
Status save_profile(const Profile& profile);
Status remove_profile(std::string_view name);

}  // namespace klog::cmd
