#pragma once

#include <chrono>

#include "base/ids.h"
#include "base/time.h"

namespace klog::tools {

// For commands, which run outside any Runtime.
inline Timestamp wall_time() { return Timestamp{std::chrono::system_clock::now().time_since_epoch() / 1ms}; }

}  // namespace klog::tools
