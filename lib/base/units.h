// Durations, sizes and times as people write them. A parser's error quotes the text and shows what is allowed.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/ids.h"
#include "base/result.h"
#include "base/time.h"

namespace klog {

// "500ms", "1.5s", "1h30m", "7d". Only 0 may go without a unit. Saturates at `forever`.
Result<Duration> parse_duration(std::string_view text);
// ISO 8601's days, hours, minutes and seconds, such as P1DT12H or PT0.5S.
std::optional<Duration> parse_iso_duration(std::string_view word);
// Bytes, from "512", "64KiB" or "1.5GB". KB, MB, GB and TB count in thousands; KiB or K, and so on, in 1024s.
Result<std::int64_t> parse_size(std::string_view text);
// RFC 3339, a date, epoch seconds, epoch milliseconds (12 digits or more), "now", or "-1h" for an hour before `now`.
// Without a zone it is UTC.
Result<Timestamp> parse_time(std::string_view text, Timestamp now);

std::string format_duration(Duration duration);  // "850us", "12.5ms", "30s", "1.5h"
std::string format_size(std::int64_t bytes);     // "512 B", "1.5 MiB"
std::string format_time(Timestamp time);         // "2025-12-25T00:00:00.000Z"
// "1 record", "3 records"
std::string format_count(std::int64_t count, std::string_view noun);

}  // namespace klog
