#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace klog {

// Where something listens. The host is a name or a numeric address, without brackets.
struct Address {
  std::string host;
  std::uint16_t port = 0;

  // "host:9092", "[::1]:9092" or ":9092"; without a port, `default_port` if that is not 0.
  static Result<Address> parse(std::string_view text, std::uint16_t default_port = 0);
  std::string to_string() const;

  auto operator<=>(const Address&) const = default;
};

}  // namespace klog

template <>
struct fmt::formatter<klog::Address> : formatter<std::string> {
  auto format(const klog::Address& address, format_context& out) const {
    return formatter<std::string>::format(address.to_string(), out);
  }
};
