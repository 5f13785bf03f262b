#pragma once

#include <string_view>

#include "config/properties.h"

namespace klog::cmd {

// The settings in the file that a flag names, which may be a pipe.
Result<config::Properties> read_properties_file(std::string_view path);

}  // namespace klog::cmd
