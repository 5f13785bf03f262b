#include <netinet/in.h>

#include "runtime/posix/tcp.h"

namespace klog::posix {
namespace {

constexpr int accepts_per_turn = 64;

class TcpListener final : public Listener {
 public:
  TcpListener(TcpContext& context, ListeningSocket socket, Callback<SharedSocket> on_accept)
      : context_{context},
        socket_{std::move(socket.descriptor)},
        address_{std::move(socket.address)},
        on_accept_{std::make_shared<Callback<SharedSocket>>(std::move(on_accept))},
        watch_{context.poller, socket_, [this](Readiness) { accept(); }},
        rest_{context.scheduler} {
    watch_.want_read(true);
  }

  const Address& address() const override { return address_; }

 private:
  void accept() {
    const auto alive = lifetime_.watch();
    const auto on_accept = on_accept_;
    for (int count = 0; count < accepts_per_turn && !alive.expired(); ++count) {
      Endpoint remote;
      Descriptor socket{::accept4(socket_.get(), remote.data(), &remote.size, SOCK_NONBLOCK | SOCK_CLOEXEC)};
      if (!socket) return on_failure(errno);
      Address local = Endpoint::local_of(socket.get()).address();
      (*on_accept)(share(std::move(socket), std::move(local), remote.address()));
    }
  }

  // Without a descriptor for it the connection stays in the backlog, and would be reported in every turn.
  void on_failure(int error) {
    if (error != EMFILE && error != ENFILE && error != ENOBUFS && error != ENOMEM) return;
    if (const Instant now = context_.scheduler.now(); now >= next_warning_) {
      next_warning_ = now + 10s;
      context_.logger.warn("cannot accept connections on {}: {}; they wait until others close, or raise ulimit -n",
                           address_, describe_errno(error));
    }
    watch_.want_read(false);
    rest_.after(50ms, [this] { watch_.want_read(true); });
  }

  TcpContext& context_;
  Descriptor socket_;
  Address address_;
  std::shared_ptr<Callback<SharedSocket>> on_accept_;  // The running call may destroy the listener.
  Watch watch_;
  Timer rest_;
  Instant next_warning_;
  Lifetime lifetime_;
};

// Where to try, best first. For every interface, an IPv6 socket serves IPv4 too, if the machine has IPv6.
Result<std::vector<Endpoint>> listening_endpoints(const Address& address) {
  if (!address.host.empty()) return resolve(address);
  return std::vector{resolve({"::", address.port})->front(), resolve({"0.0.0.0", address.port})->front()};
}

// The error is an errno value.
std::expected<Descriptor, int> listen_on(const Endpoint& endpoint) {
  Descriptor socket = open_tcp_socket(endpoint);
  if (!socket) return std::unexpected{errno};
  const int off = 0;
  if (endpoint.family() == AF_INET6) ::setsockopt(socket.get(), IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
  if (::bind(socket.get(), endpoint.data(), endpoint.size) != 0 || ::listen(socket.get(), SOMAXCONN) != 0) {
    return std::unexpected{errno};
  }
  return socket;
}

}  // namespace

std::unique_ptr<Listener> make_listener(TcpContext& context, ListeningSocket socket, Callback<SharedSocket> on_accept) {
  return std::make_unique<TcpListener>(context, std::move(socket), std::move(on_accept));
}

Result<ListeningSocket> open_listening_socket(const Address& address) {
  const auto endpoints = KLOG_TRY(listening_endpoints(address));
  int error = 0;
  for (const Endpoint& endpoint : endpoints) {
    auto socket = listen_on(endpoint);
    if (socket) {
      Address bound{.host = address.host, .port = Endpoint::local_of(socket->get()).address().port};
      return ListeningSocket{*std::move(socket), std::move(bound)};
    }
    error = socket.error();
    if (error == EADDRINUSE) {
      return fail(ErrorCode::in_use, fmt::format("cannot listen on {}: the port is already in use", address),
                  "stop the program that has it, or choose another port");
    }
  }
  return fail(ErrorCode::network_exception, fmt::format("cannot listen on {}: {}", address, describe_errno(error)),
              error == EADDRNOTAVAIL ? "use an address of this machine" : "");
}

}  // namespace klog::posix
