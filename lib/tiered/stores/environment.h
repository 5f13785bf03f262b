#pragma once

#include <functional>
#include <string>

namespace klog::tiered::stores {

// Gives the value of a variable, which is empty if it is not set.
using Environment = std::function<std::string(const char* name)>;

}  // namespace klog::tiered::stores
