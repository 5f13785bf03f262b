// What a process asks of its system outside any Runtime.
#pragma once

#include <cstdlib>
#include <string>
#include <vector>

#include "base/ids.h"
#include "base/time.h"

namespace klog::posix {

inline Timestamp wall_time() { return Timestamp{to_millis(std::chrono::system_clock::now().time_since_epoch())}; }

// Empty if it is not set.
inline std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// As exec takes them. They point into `strings`.
inline std::vector<char*> c_strings_of(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace klog::posix
