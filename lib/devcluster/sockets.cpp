#include "devcluster/sockets.h"

#include <array>
#include <cerrno>
#include <fstream>
#include <random>

#include <fcntl.h>
#include <netdb.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/endian.h"
#include "base/random.h"
#include "base/strings.h"

namespace klog::devcluster {
namespace {

constexpr std::uint32_t max_frame_size = 256 << 20;

// A socket's path must fit 108 bytes, so the directory is named through a descriptor of it.
struct LocalEndpoint {
  Descriptor directory{-1}, socket{-1};
  sockaddr_un name{.sun_family = AF_UNIX};

  const sockaddr* address() const { return reinterpret_cast<const sockaddr*>(&name); }
};

Result<LocalEndpoint> local_endpoint(const std::string& directory) {
  LocalEndpoint endpoint;
  endpoint.directory = KLOG_TRY(open_path(directory, O_PATH | O_DIRECTORY));
  endpoint.socket = Descriptor{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  if (!endpoint.socket) return system_failure("make a socket");
  fmt::format_to(&endpoint.name.sun_path[0], "/proc/self/fd/{}/control.sock", endpoint.directory.get());
  return endpoint;
}

using Resolved = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

Result<Resolved> resolve(const Address& address) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int problem = ::getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found);
  if (problem == 0) return Resolved{found, ::freeaddrinfo};
  return fail(ErrorCode::network_exception,
              fmt::format("cannot resolve {}: {}", quote(address.host), ::gai_strerror(problem)));
}

Status receive_exactly(const Descriptor& socket, std::span<char> into) {
  while (!into.empty()) {
    const ssize_t count = ::recv(socket.get(), into.data(), into.size(), 0);
    if (count == 0) return fail(ErrorCode::network_exception, "the connection closed");
    if (count < 0 && errno == EAGAIN) return fail(ErrorCode::request_timed_out, "no answer came in time");
    if (count < 0 && errno != EINTR) return system_failure("receive");
    if (count > 0) into = into.subspan(static_cast<std::size_t>(count));
  }
  return {};
}

// The first and the last port to choose from: the wider gap beside the kernel's range, above the well-known services.
std::pair<int, int> quiet_port_range() {
  constexpr int lowest = 10'000, highest = 65'535, enough = 1'000;
  int first = 32'768, last = 60'999;
  std::ifstream{"/proc/sys/net/ipv4/ip_local_port_range"} >> first >> last;
  if (first - lowest >= std::max(enough, highest - last)) return {lowest, first - 1};
  return {highest - last >= enough ? last + 1 : lowest, highest};
}

// A port that is free now may have been chosen by a cluster whose broker has yet to bind it. So whoever chooses one
// takes a name for it among Linux's abstract sockets, which needs no file and ends with the process.
Status claim_free_port(const Address& address, std::vector<Descriptor>& claims) {
  Descriptor socket{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  if (!socket) return system_failure("make a socket");
  sockaddr_un name{.sun_family = AF_UNIX};
  fmt::format_to(&name.sun_path[1], "klog-dev-cluster-port-{}", address.port);
  if (::bind(socket.get(), reinterpret_cast<const sockaddr*>(&name), sizeof name) != 0 && errno == EADDRINUSE) {
    return fail(ErrorCode::in_use);
  }
  claims.push_back(std::move(socket));
  return check_can_listen(address);
}

}  // namespace

Result<Descriptor> listen_in(const std::string& directory) {
  LocalEndpoint endpoint = KLOG_TRY(local_endpoint(directory));
  ::unlink(&endpoint.name.sun_path[0]);
  if (::bind(endpoint.socket.get(), endpoint.address(), sizeof endpoint.name) != 0 ||
      ::chmod(&endpoint.name.sun_path[0], S_IRUSR | S_IWUSR) != 0 || ::listen(endpoint.socket.get(), SOMAXCONN) != 0) {
    return system_failure("listen on a socket in " + directory);
  }
  return std::move(endpoint.socket);
}

Result<Descriptor> connect_in(const std::string& directory, Duration patience) {
  LocalEndpoint endpoint = KLOG_TRY(local_endpoint(directory));
  set_patience(endpoint.socket, patience);
  if (::connect(endpoint.socket.get(), endpoint.address(), sizeof endpoint.name) != 0) {
    return errno == ECONNREFUSED ? fail(ErrorCode::connection_refused)
                                 : system_failure("connect to the socket in " + directory);
  }
  return std::move(endpoint.socket);
}

void set_patience(const Descriptor& socket, Duration patience) {
  const timeval limit{.tv_sec = patience / 1s, .tv_usec = patience % 1s / 1us};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    ::setsockopt(socket.get(), SOL_SOCKET, option, &limit, sizeof limit);
}

Status send_frame(const Descriptor& socket, const Payload& frame) {
  const Bytes content = KLOG_TRY(frame.flatten());
  std::string bytes;
  append_big(bytes, static_cast<std::uint32_t>(content.size()));
  bytes += content.view();
  for (std::string_view left = bytes; !left.empty();) {
    const ssize_t count = ::send(socket.get(), left.data(), left.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return system_failure("send");
    if (count > 0) left.remove_prefix(static_cast<std::size_t>(count));
  }
  return {};
}

Result<Bytes> receive_frame(const Descriptor& socket) {
  std::array<char, 4> length{};
  KLOG_TRY(receive_exactly(socket, length));
  const auto size = load_big<std::uint32_t>(length.data());
  if (size > max_frame_size) return fail(ErrorCode::message_too_large, fmt::format("a frame claims {} bytes", size));
  Bytes frame = Bytes::allocate(size);
  KLOG_TRY(receive_exactly(socket, {frame.mutable_data(), size}));
  return frame;
}

Status check_can_listen(const Address& address) {
  const Resolved found = KLOG_TRY(resolve(address));
  const Descriptor socket{::socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  const int on = 1;  // As a broker does, so that the closed connections of its last run are not in the way.
  ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (socket && ::bind(socket.get(), found->ai_addr, found->ai_addrlen) == 0) return {};
  if (errno != EADDRINUSE) return system_failure(fmt::format("listen on {}", address));
  return fail(ErrorCode::in_use, fmt::format("cannot listen on {}: the port is already in use", address),
              "stop the program that has it");
}

Result<std::uint16_t> find_free_ports(const std::string& host, int count, std::vector<Descriptor>& claims) {
  const auto [lowest, highest] = quiet_port_range();
  Random random{std::random_device{}()};
  const std::size_t claimed_before = claims.size();
  for (int attempt = 0; attempt < 100; ++attempt) {
    claims.resize(claimed_before);
    const auto first = random.between(lowest, highest - count + 1);
    Status free;
    for (int i = 0; i < count && free; ++i)
      free = claim_free_port({host, static_cast<std::uint16_t>(first + i)}, claims);
    if (free) return static_cast<std::uint16_t>(first);
    if (free.error().code != ErrorCode::in_use) return fail(free.error());
  }
  return fail(ErrorCode::in_use, fmt::format("found no {} free ports in a row from {} to {}", count, lowest, highest));
}

}  // namespace klog::devcluster
