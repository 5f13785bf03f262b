#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <fmt/format.h>

namespace klog {

class Random;

// 128 bits that name a topic, a cluster, a data directory or one run of a node. All zeros means "none".
struct Uuid {
  std::uint64_t high = 0, low = 0;

  // Never one that Kafka reserves, nor one whose text starts with a dash and would read as a flag.
  static Uuid random(Random& random);
  // Text is Kafka's: 22 characters of URL-safe base64.
  static std::optional<Uuid> parse(std::string_view text);
  std::string to_string() const;

  explicit operator bool() const { return high != 0 || low != 0; }
  auto operator<=>(const Uuid&) const = default;
};

using TopicId = Uuid;

}  // namespace klog

template <>
struct fmt::formatter<klog::Uuid> : formatter<std::string> {
  auto format(const klog::Uuid& id, format_context& out) const {
    return formatter<std::string>::format(id.to_string(), out);
  }
};
