// "Did you mean", for names that a cluster has refused. Any other error comes back as it is.
#pragma once

#include <span>
#include <string>

#include "client/blocking.h"

namespace klog::tools {

Error with_nearest_group(client::BlockingAdmin& admin, std::string_view name, Error error);
// For a request about a topic that may have carried `settings`.
Error with_nearest_names(client::BlockingAdmin& admin, const std::string& topic, Error error,
                         std::span<const client::SettingChange> settings = {});

}  // namespace klog::tools
