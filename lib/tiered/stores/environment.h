#pragma once

#include <cstdlib>
#include <functional>
#include <string>

namespace klog::tiered::stores {

// Gives the value of a variable, which is empty if it is not set.
using Environment = std::function<std::string(const char* name)>;

inline std::string process_environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

}  // namespace klog::tiered::stores
