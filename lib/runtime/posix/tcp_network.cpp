#include "runtime/posix/tcp_network.h"

#include "runtime/posix/signals.h"

namespace klog::posix {

// One connect: finds the host's addresses, and tries them in turn.
class TcpNetwork::Attempt {
 public:
  Attempt(TcpNetwork& network, Address address, Callback<Result<std::unique_ptr<Connection>>> done)
      : network_{network}, address_{std::move(address)}, done_{std::move(done)} {}

  void start(std::list<Attempt>::iterator self) {
    self_ = self;
    auto resolved = lifetime_.guard([this](Result<std::vector<Endpoint>> endpoints) {
      if (!endpoints) return finish(fail(std::move(endpoints).error()));
      untried_.assign(endpoints->rbegin(), endpoints->rend());
      try_next();
    });
    if (auto endpoints = resolve_at_once(address_)) {
      return network_.context_.scheduler.defer([resolved, endpoints]() mutable { resolved(*std::move(endpoints)); });
    }
    start_quiet_thread("klog-resolve", [resolved, mailbox = network_.loop_.mailbox, address = address_] {
      mailbox->post([resolved, endpoints = resolve(address)]() mutable { resolved(std::move(endpoints)); });
    }).detach();
  }

 private:
  void try_next() {
    watch_.reset();
    while (!untried_.empty()) {
      remote_ = untried_.back();
      untried_.pop_back();
      socket_ = open_tcp_socket(remote_);
      if (socket_ && (::connect(socket_.get(), remote_.data(), remote_.size) == 0 || errno == EINPROGRESS)) {
        watch_.emplace(network_.context_.poller, socket_, [this](Readiness) { on_answer(); });
        return watch_->want_write(true);
      }
      // That this machine has no IPv6, say, tells less than any answer from the network.
      if (error_ == 0 || errno == ECONNREFUSED) error_ = errno;
    }
    finish(fail(error_ == ECONNREFUSED ? ErrorCode::connection_refused : ErrorCode::network_exception,
                fmt::format("cannot connect to {}: {}", address_, describe_errno(error_))));
  }

  void on_answer() {
    socklen_t size = sizeof error_;
    ::getsockopt(socket_.get(), SOL_SOCKET, SO_ERROR, &error_, &size);
    if (error_ != 0) return try_next();
    Address local = Endpoint::local_of(socket_.get()).address(), remote = remote_.address();
    if (local == remote) {
      // The kernel picked the very port that we dial, where nothing listens, and joined the socket to itself.
      error_ = ECONNREFUSED;
      return try_next();
    }
    watch_.reset();
    finish(network_.serve(share(std::move(socket_), std::move(local), std::move(remote))));
  }

  void finish(Result<std::unique_ptr<Connection>> result) {
    auto done = std::move(done_);
    network_.attempts_.erase(self_);
    done(std::move(result));
  }

  TcpNetwork& network_;
  std::list<Attempt>::iterator self_;
  Address address_;
  Callback<Result<std::unique_ptr<Connection>>> done_;
  std::vector<Endpoint> untried_;  // The next is last.
  Endpoint remote_;
  int error_ = 0;
  Descriptor socket_;
  std::optional<Watch> watch_;
  Lifetime lifetime_;
};

TcpNetwork::TcpNetwork(Reactor& loop, Logger& logger) : loop_{loop}, context_{loop, logger} {}

TcpNetwork::~TcpNetwork() = default;

Status TcpNetwork::start_threads(std::size_t processors) {
  KLOG_ASSERT(!acceptor_);
  if (processors == 0) return {};
  const auto start = [&](const char* name) -> Result<std::unique_ptr<NetworkThread>> {
    auto reactor = KLOG_TRY(Reactor::open());
    return std::make_unique<NetworkThread>(name, std::move(reactor), loop_, context_.logger,
                                           Backlog::default_limit / processors);
  };
  acceptor_ = KLOG_TRY(start("klog-acceptor"));
  while (processors_.size() < processors) {
    auto processor = KLOG_TRY(start("klog-network"));
    processors_.push_back(std::move(processor));
  }
  return {};
}

// Processors take connections in turn, and keep them.
std::unique_ptr<Connection> TcpNetwork::serve(SharedSocket socket) {
  if (processors_.empty()) return make_connection(context_, std::move(socket));
  return relay_connection(*processors_[served_++ % processors_.size()], context_, std::move(socket));
}

Result<std::unique_ptr<Listener>> TcpNetwork::listen(const Address& address,
                                                     Callback<std::unique_ptr<Connection>> on_accept) {
  ListeningSocket socket = KLOG_TRY(open_listening_socket(address));
  auto accept = [this, on_accept = std::move(on_accept)](SharedSocket accepted) mutable {
    on_accept(serve(std::move(accepted)));
  };
  if (acceptor_) return relay_listener(*acceptor_, std::move(socket), std::move(accept));
  return make_listener(context_, std::move(socket), std::move(accept));
}

void TcpNetwork::connect(const Address& address, Callback<Result<std::unique_ptr<Connection>>> done) {
  attempts_.emplace_front(*this, address, std::move(done)).start(attempts_.begin());
}

}  // namespace klog::posix
