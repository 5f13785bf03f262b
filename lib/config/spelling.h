// Ways to write a setting's value that klog's commands take, though no broker does.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace klog::config {

// Turns "7d" or "1GiB" into the number that the setting takes. The unit comes from its name, such as retention.ms or
// segment.bytes, so that this also serves settings that only Kafka has. Any other value comes back as it is.
Result<std::string> without_unit(std::string_view name, std::string_view value);

inline constexpr std::string_view variable_opening = "${env:";

// Replaces each ${env:VAR}. An error names the variable, and shows nothing else of the value.
Result<std::string> expand_variables(std::string_view value, const std::function<const char*(const char*)>& look_up);

}  // namespace klog::config
