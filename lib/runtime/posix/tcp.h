// Sockets on a reactor: what listening, connecting and connections share.
// Threads: that reactor's only.
#pragma once

#include <array>
#include <memory>

#include "base/logger.h"
#include "runtime/network.h"
#include "runtime/posix/backlog.h"
#include "runtime/posix/endpoint.h"
#include "runtime/posix/heap.h"
#include "runtime/posix/reactor.h"

namespace klog::posix {

struct TcpContext {
  // Small frames are read many at a time into this, and copied out, so no connection has a buffer of its own.
  using Scratch = std::array<char, 64 * 1024>;
  // Under TLS, bytes wait in this on their way into OpenSSL, from the socket or to it.
  using Staging = std::array<char, 256 * 1024>;

  TcpContext(Reactor& reactor, Logger& log, std::size_t backlog_limit = Backlog::default_limit)
      : poller{reactor.poller}, scheduler{reactor.scheduler}, logger{log}, backlog{scheduler, backlog_limit} {}

  Poller& poller;
  Scheduler& scheduler;
  Logger& logger;
  Heap heap{scheduler};
  Backlog backlog;
  std::unique_ptr<Scratch> scratch = std::make_unique_for_overwrite<Scratch>();
  std::unique_ptr<Staging> staging = std::make_unique_for_overwrite<Staging>();
};

// A connected socket. One thread reads and writes it. Another may hold it for the length of a call, to ask about it.
struct Socket {
  // See Connection::is_abandoned().
  bool has_hung_up() const;

  const Descriptor descriptor;
  const Address local, remote;
  std::atomic<std::uint64_t> written = 0;  // Bytes that have reached the kernel.
};
using SharedSocket = std::shared_ptr<Socket>;

inline SharedSocket share(Descriptor descriptor, Address local, Address remote) {
  return SharedSocket{new Socket{std::move(descriptor), std::move(local), std::move(remote)}};
}

struct ListeningSocket {
  Descriptor descriptor;
  Address address;
};

// To listen on the endpoint, or to connect to it. Non-blocking, with TCP_NODELAY and keep-alive, which accepted sockets
// inherit. On failure errno says why.
Descriptor open_tcp_socket(const Endpoint& endpoint);
Result<ListeningSocket> open_listening_socket(const Address& address);
// Why a connection is closed when its Backlog::Share is evicted. It also logs that.
Error evicted(Logger& logger, const Address& remote);

class SocketConnection : public Connection {
 public:
  // For a frame that another thread sent at `sent`, since when its files may have been truncated.
  virtual void send_on(Payload frame, Instant sent) = 0;
};

std::unique_ptr<SocketConnection> make_connection(TcpContext& context, SharedSocket socket);
std::unique_ptr<Listener> make_listener(TcpContext& context, ListeningSocket socket, Callback<SharedSocket> on_accept);

}  // namespace klog::posix
