// Monotonic time. Wall time is a Timestamp (ids.h), and the two never mix.
#pragma once

#include <chrono>
#include <cstdint>

namespace klog {

using namespace std::chrono_literals;

using Duration = std::chrono::nanoseconds;
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;

// Longer than anything waits, yet safe to add to an Instant.
inline constexpr Duration forever = std::chrono::years{100};

// Kafka says "never" with 2^63-1 ms, so this saturates at `forever`. Negative counts give zero.
constexpr Duration from_millis(std::int64_t count) {
  if (count <= 0) return {};
  return count < forever / 1ms ? Duration{std::chrono::milliseconds{count}} : forever;
}
constexpr std::int64_t to_millis(Duration duration) { return duration / 1ms; }

}  // namespace klog
