// Which part of each partition to read, as `klog consume -o` spells it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "base/ids.h"
#include "base/result.h"

namespace klog::text {

struct Bound {
  enum class Kind : std::uint8_t {
    offset,
    before_end,  // By `number` offsets.
    time,        // The first record that is no older than `number`, in milliseconds since 1970.
  };
  Kind kind = Kind::offset;
  std::int64_t number = 0;

  bool operator==(const Bound&) const = default;
};

inline constexpr Bound log_start{Bound::Kind::offset, 0};
inline constexpr Bound log_end{Bound::Kind::before_end, 0};

struct OffsetRange {
  Bound start = log_start;
  std::optional<Bound> end;  // Exclusive.

  bool operator==(const OffsetRange&) const = default;
};

// Each word is "start", "end", "N", "-N", "@TIME", two of those around a colon, Kafka's "earliest" or "latest", or
// kcat's "beginning", "s@MS" or "e@MS". Together they may give one start and one end.
Result<OffsetRange> parse_offset_range(std::span<const std::string> words, Timestamp now);

}  // namespace klog::text
