#pragma once

#include <string>

#include "base/result.h"

namespace klog::cmd {

// The first line of standard input. A terminal is asked twice, and shows nothing. It is never a flag's value, which
// other users of the machine could read.
Result<std::string> read_password();

}  // namespace klog::cmd
