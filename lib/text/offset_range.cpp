#include "text/offset_range.h"

#include <algorithm>

#include "base/strings.h"
#include "base/units.h"

namespace klog::text {
namespace {

struct Bounds {
  std::optional<Bound> start, end;
};

// In "@T1:T2" the second time needs no @ of its own.
std::optional<Bound> parse_bound(std::string_view word, bool after_time, Timestamp now) {
  if (word == "start" || word == "beginning" || word == "earliest") return log_start;
  if (word == "end" || word == "latest") return log_end;
  if (word.starts_with('@') || after_time) {
    const Result<Timestamp> time = parse_time(word.substr(word.starts_with('@') ? 1 : 0), now);
    // Negative times mean other things to a broker.
    return time ? std::optional{Bound{Bound::Kind::time, std::max<std::int64_t>(raw(*time), 0)}} : std::nullopt;
  }
  const bool backwards = word.starts_with('-');
  const auto number = parse_integer<std::int64_t>(word.substr(backwards ? 1 : 0));
  if (!number || *number < 0) return std::nullopt;
  return Bound{backwards ? Bound::Kind::before_end : Bound::Kind::offset, *number};
}

std::optional<Bounds> parse_bounds(std::string_view word, Timestamp now) {
  if (word.starts_with("s@") || word.starts_with("e@")) {
    const auto millis = parse_integer<std::int64_t>(word.substr(2));
    if (!millis || *millis < 0) return std::nullopt;
    const Bound bound{Bound::Kind::time, *millis};
    return word.starts_with('s') ? Bounds{.start = bound} : Bounds{.end = bound};
  }
  if (const auto start = parse_bound(word, false, now)) return Bounds{.start = start};

  // A time has colons too, so the one that parts the two is the first with a bound on each side.
  for (std::size_t colon = word.find(':'); colon != std::string_view::npos; colon = word.find(':', colon + 1)) {
    const std::string_view left = word.substr(0, colon);
    const std::string_view right = word.substr(colon + 1);
    const Bounds bounds{parse_bound(left, false, now), parse_bound(right, left.starts_with('@'), now)};
    if ((bounds.start || left.empty()) && (bounds.end || right.empty()) && word != ":") return bounds;
  }
  return std::nullopt;
}

bool ends_before_start(Bound start, Bound end) {
  if (start.kind != end.kind) return false;
  return start.kind == Bound::Kind::before_end ? end.number > start.number : end.number < start.number;
}

}  // namespace

Result<OffsetRange> parse_offset_range(std::span<const std::string> words, Timestamp now) {
  Bounds all;
  for (const std::string& word : words) {
    const std::optional<Bounds> bounds = parse_bounds(word, now);
    if (!bounds) {
      return fail(ErrorCode::invalid_input, fmt::format("{} is not a range of offsets", quote(word)),
                  "write start, end, 100, -10, 100:200, @-1h, @2025-12-25 or @2025-12-25T08:00:00Z:end");
    }
    if ((bounds->start && all.start) || (bounds->end && all.end)) {
      return fail(ErrorCode::invalid_input, fmt::format("{} gives a second start or end", quote(word)),
                  "write one range, as START:END");
    }
    if (bounds->start) all.start = bounds->start;
    if (bounds->end) all.end = bounds->end;
  }
  if (all.start && all.end && ends_before_start(*all.start, *all.end)) {
    return fail(ErrorCode::invalid_input, "the range ends before it starts", "write it as START:END");
  }
  return OffsetRange{all.start.value_or(log_start), all.end};
}

}  // namespace klog::text
