#include "runtime/posix/endpoint.h"

#include <array>
#include <cstring>

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/in.h>

#include "base/strings.h"

namespace klog::posix {
namespace {

Endpoint endpoint_from(const void* address, socklen_t size) {
  Endpoint endpoint{.size = size};
  std::memcpy(&endpoint.storage, address, size);
  return endpoint;
}

std::optional<Endpoint> parse_endpoint(const char* host, std::uint16_t port) {
  sockaddr_in v4{.sin_family = AF_INET, .sin_port = htons(port)};
  if (::inet_pton(AF_INET, host, &v4.sin_addr) == 1) return endpoint_from(&v4, sizeof v4);
  sockaddr_in6 v6{.sin6_family = AF_INET6, .sin6_port = htons(port)};
  if (::inet_pton(AF_INET6, host, &v6.sin6_addr) == 1) return endpoint_from(&v6, sizeof v6);
  return std::nullopt;
}

Address numeric_address(int family, const void* host, in_port_t port) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  ::inet_ntop(family, host, text.data(), text.size());
  return {.host = text.data(), .port = ntohs(port)};
}

}  // namespace

Endpoint Endpoint::local_of(int socket) {
  Endpoint endpoint;
  ::getsockname(socket, endpoint.data(), &endpoint.size);
  return endpoint;
}

bool Endpoint::is_loopback() const {
  const std::string host = address().host;
  return host.starts_with("127.") || host == "::1";
}

Address Endpoint::address() const {
  if (family() == AF_INET) {
    sockaddr_in v4;
    std::memcpy(&v4, &storage, sizeof v4);
    return numeric_address(AF_INET, &v4.sin_addr, v4.sin_port);
  }
  sockaddr_in6 v6;
  std::memcpy(&v6, &storage, sizeof v6);
  if (IN6_IS_ADDR_V4MAPPED(&v6.sin6_addr)) return numeric_address(AF_INET, &v6.sin6_addr.s6_addr[12], v6.sin6_port);
  return numeric_address(AF_INET6, &v6.sin6_addr, v6.sin6_port);
}

std::optional<std::vector<Endpoint>> resolve_at_once(const Address& address) {
  if (address.host.empty() || address.host == "localhost") {
    return std::vector{*parse_endpoint("127.0.0.1", address.port), *parse_endpoint("::1", address.port)};
  }
  if (const auto endpoint = parse_endpoint(address.host.c_str(), address.port)) return std::vector{*endpoint};
  return std::nullopt;
}

Result<std::vector<Endpoint>> resolve(const Address& address) {
  if (auto endpoints = resolve_at_once(address)) return *std::move(endpoints);
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int status = ::getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found);
  if (status != 0) {
    return fail(ErrorCode::network_exception,
                fmt::format("cannot resolve {}: {}", quote(address.host), to_lower(::gai_strerror(status))));
  }
  std::vector<Endpoint> endpoints;
  for (const addrinfo* entry = found; entry; entry = entry->ai_next) {
    endpoints.push_back(endpoint_from(entry->ai_addr, entry->ai_addrlen));
  }
  ::freeaddrinfo(found);
  return endpoints;
}

}  // namespace klog::posix
