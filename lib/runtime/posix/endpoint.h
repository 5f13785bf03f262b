#pragma once

#include <optional>
#include <vector>

#include <sys/socket.h>

#include "base/address.h"

namespace klog::posix {

// An IPv4 or IPv6 address and port, in the kernel's form.
struct Endpoint {
  static Endpoint local_of(int socket);

  sockaddr* data() { return reinterpret_cast<sockaddr*>(&storage); }
  const sockaddr* data() const { return reinterpret_cast<const sockaddr*>(&storage); }
  int family() const { return storage.ss_family; }
  bool is_loopback() const;
  // With a numeric host. An IPv4 peer of an IPv6 socket gets its IPv4 form.
  Address address() const;

  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
};

// For a numeric host or "localhost"; none for any other.
std::optional<std::vector<Endpoint>> resolve_at_once(const Address& address);
// For any host, with at least one result. It can block for many seconds.
Result<std::vector<Endpoint>> resolve(const Address& address);

}  // namespace klog::posix
