#include "base/assert.h"

#include <cstdio>
#include <cstdlib>

namespace klog {

void panic(const char* file, int line, std::string_view message) {
  fmt::print(stderr, "klog: bug at {}:{}: {}\n", file, line, message);
  std::abort();
}

}  // namespace klog
