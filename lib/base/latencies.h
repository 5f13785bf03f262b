#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/time.h"

namespace klog {

// How long something took, counted in the few buckets that a monitor wants.
struct Latencies {
  static constexpr std::array<Duration, 12> bounds{100us, 250us, 500us, 1ms,   2500us, 5ms,
                                                   10ms,  25ms,  100ms, 500ms, 2s,     10s};

  void add(Duration taken) {
    ++counts[static_cast<std::size_t>(std::ranges::lower_bound(bounds, taken) - bounds.begin())];
    seconds += std::chrono::duration<double>{taken}.count();
  }

  std::array<std::int64_t, bounds.size() + 1> counts{};  // The last is for what passed all bounds.
  double seconds = 0;
};

}  // namespace klog
