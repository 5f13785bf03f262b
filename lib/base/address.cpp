#include "base/address.h"

#include "base/strings.h"

namespace klog {

Result<Address> Address::parse(std::string_view text, std::uint16_t default_port) {
  const auto invalid = [text](std::string_view why) {
    return fail(ErrorCode::invalid_input, fmt::format("the address {} {}", quote(text), why),
                "write HOST:PORT, or [IPV6]:PORT");
  };
  std::string_view host = trim(text);
  std::optional<std::uint16_t> port = default_port;
  if (const std::size_t colon = host.rfind(':'); colon != std::string_view::npos && !host.ends_with(']')) {
    port = parse_integer<std::uint16_t>(host.substr(colon + 1));
    if (!port) return invalid("has a port that is not a number from 0 to 65535");
    host = host.substr(0, colon);
  } else if (default_port == 0) {
    return invalid("has no port");
  }
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  if (host.find_first_of(bracketed ? "[]/ " : "[]/ :") != std::string_view::npos || printable(host) != host) {
    return invalid("has an invalid host");
  }
  return Address{.host = std::string{host}, .port = *port};
}

std::string Address::to_string() const {
  return host.contains(':') ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

}  // namespace klog
