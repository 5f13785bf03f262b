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
    start_quiet_thread("klog-resolve", [resolved, mailbox = network_.mailbox_, address = address_] {
      mailbox->post([resolved, endpoints = resolve(address)]() mutable { resolved(std::move(endpoints)); });
    }).detach();
  }

 private:
  void try_next() {
    watch_.reset();
    while (!untried_.empty()) {
      remote_ = untried_.back();
      untried_.pop_back();
      socket_ = open_tcp_socket(remote_.family());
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
    finish(make_connection(network_.context_, std::move(socket_), std::move(local), std::move(remote)));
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

TcpNetwork::TcpNetwork(Poller& poller, Scheduler& scheduler, Logger& logger, std::shared_ptr<Mailbox> mailbox)
    : context_{.poller = poller, .scheduler = scheduler, .logger = logger}, mailbox_{std::move(mailbox)} {}

TcpNetwork::~TcpNetwork() = default;

Result<std::unique_ptr<Listener>> TcpNetwork::listen(const Address& address,
                                                     Callback<std::unique_ptr<Connection>> on_accept) {
  return make_listener(context_, address, std::move(on_accept));
}

void TcpNetwork::connect(const Address& address, Callback<Result<std::unique_ptr<Connection>>> done) {
  attempts_.emplace_front(*this, address, std::move(done)).start(attempts_.begin());
}

}  // namespace klog::posix
