#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

#include "runtime/posix/frame_reader.h"
#include "runtime/posix/send_queue.h"
#include "runtime/posix/tcp.h"
#include "runtime/posix/tls_session.h"

namespace klog::posix {
namespace {

// One connection's share of a turn. No further call is made once it is spent.
constexpr std::size_t read_budget = 256 * 1024;
constexpr std::size_t write_budget = 4 * 1024 * 1024;
constexpr std::size_t encryption_budget = 1024 * 1024;
// A large frame is likely to be followed by another, of which little should pass through the scratch buffer.
constexpr std::size_t lookahead_after_large_frame = 4096;

class TcpConnection final : public SocketConnection {
 public:
  TcpConnection(TcpContext& context, SharedSocket socket)
      : context_{context}, socket_{std::move(socket)}, local_{socket_->local}, remote_{socket_->remote} {
    watch_.emplace(context.poller, socket_->descriptor, [this](Readiness ready) { on_ready(ready); });
  }

  ~TcpConnection() override {
    if (socket_) std::ignore = flush();
  }

  void secure(TlsContext::Shared context, std::string host) override {
    tls_ = std::make_unique<TlsSession>(std::move(context), std::move(host));
  }
  std::string peer_subject() const override { return tls_ ? tls_->peer_subject() : ""; }

  void start(Handlers handlers, std::size_t max_frame_size) override {
    handlers_ = std::make_shared<Handlers>(std::move(handlers));
    reader_.set_max_frame_size(max_frame_size);
    set_reading(reading_);
    if (can_write()) request_write();
  }

  void set_max_frame_size(std::size_t size) override { reader_.set_max_frame_size(size); }

  void set_reading(bool on) override {
    reading_ = on;
    if (!socket_ || !handlers_) return;
    watch_->want_read(on);
    count_memory();
    if (on && held_back_) context_.scheduler.defer(lifetime_.guard([this] { deliver_held_back(); }));
  }

  bool is_abandoned() const override { return !socket_ || socket_->has_hung_up(); }

  void send(Payload frame) override {
    const Instant now = frame.has_regions() ? context_.scheduler.now() : Instant{};
    send_on(std::move(frame), now);
  }

  void send_on(Payload frame, Instant sent) override {
    if (!socket_) return;
    context_.heap.note_traffic(frame.size());
    const bool was_idle = !can_write();
    queue_.push(std::move(frame), sent);
    count_memory();
    if (was_idle) request_write();
  }

  std::size_t unsent_bytes() const override { return queue_.bytes() + encrypted_; }
  const Address& local_address() const override { return local_; }
  const Address& remote_address() const override { return remote_; }

 private:
  // What one read of the socket has brought.
  struct Arrival {
    std::size_t count = 0;
    bool was_all = true;  // The socket is empty, and another call would only say so.
  };

  bool can_write() const {
    return tls_ ? !tls_->output().empty() || (tls_->is_established() && !queue_.empty()) : !queue_.empty();
  }

  Status flush() {
    const int socket = socket_->descriptor.get();
    if (!tls_) return queue_.write_to(socket, write_budget);
    for (std::size_t total = 0; can_write() && total < encryption_budget;) {
      if (tls_->output().empty()) {
        encrypted_ = KLOG_TRY(queue_.take(*context_.staging));
        KLOG_TRY(tls_->encrypt({context_.staging->data(), encrypted_}));
      }
      const std::string_view output = tls_->output();
      const std::size_t count = KLOG_TRY(bytes_written(::send(socket, output.data(), output.size(), MSG_NOSIGNAL)));
      tls_->consume_output(count);
      if (count < output.size()) break;
      encrypted_ = 0;
      total += count;
    }
    return {};
  }

  Result<Arrival> receive_into(std::span<char> first, std::span<char> second) const {
    std::array pieces{iovec{first.data(), first.size()}, iovec{second.data(), second.size()}};
    msghdr message{.msg_iov = pieces.data(), .msg_iovlen = pieces.size()};
    const ssize_t outcome = first.empty() ? ::recv(socket_->descriptor.get(), second.data(), second.size(), 0)
                                          : ::recvmsg(socket_->descriptor.get(), &message, 0);
    if (outcome < 0 && (errno == EAGAIN || errno == EINTR)) return Arrival{};
    const auto count = static_cast<std::size_t>(outcome);
    if (outcome > 0) return Arrival{count, count < first.size() + second.size()};
    const std::string fix = tls_ && tls_->has_heard_nothing() ? "it may not speak TLS" : "";
    if (outcome == 0) return fail(ErrorCode::network_exception, fmt::format("{} closed the connection", remote_), fix);
    return fail(ErrorCode::network_exception, lost_because(describe_errno(errno)), fix);
  }

  // No more is taken from the socket than can be decrypted at once, so none is left where epoll cannot see it.
  Result<Arrival> decrypt_into(std::span<char> gap, std::span<char> scratch) {
    const std::size_t room =
        std::min(context_.staging->size(), gap.size() + scratch.size() - TlsSession::largest_record);
    const Arrival cipher = KLOG_TRY(receive_into({}, std::span{*context_.staging}.first(room)));
    if (cipher.count == 0) return cipher;
    const bool could_write = can_write();
    const Result<std::size_t> count = tls_->decrypt({context_.staging->data(), cipher.count}, gap, scratch);
    if (!count) return fail(of_peer(count.error()));
    if (!could_write && can_write()) request_write();
    return Arrival{*count, cipher.was_all};
  }

  Error of_peer(const Error& error) const {
    return {error.code, fmt::format("{} {}", remote_, error.cause), error.fix};
  }
  std::string lost_because(std::string_view why) const {
    return fmt::format("lost the connection to {}: {}", remote_, why);
  }

  // Those below that return a bool call handlers, and say whether the connection still exists and is open.

  void on_ready(Readiness ready) {
    if (ready.read && !read()) return;
    if (ready.write) write();
  }

  bool read() {
    if (!deliver_held_back()) return false;
    for (std::size_t total = 0; reading_ && total < read_budget;) {
      const std::span<char> gap = reader_.gap();
      std::span<char> scratch = *context_.scratch;
      if (gap.size() >= scratch.size() && !tls_) scratch = scratch.first(lookahead_after_large_frame);
      const Result<Arrival> arrival = tls_ ? decrypt_into(gap, scratch) : receive_into(gap, scratch);
      if (!arrival) return close(arrival.error());

      const std::size_t count = arrival->count, into_gap = std::min(count, gap.size());
      context_.heap.note_traffic(count);
      reader_.filled(into_gap);
      if (!deliver({scratch.data(), count - into_gap})) return false;
      if (arrival->was_all || count == 0) break;
      total += count;
    }
    return true;
  }

  bool deliver(std::string_view input) {
    const auto alive = lifetime_.watch();
    const auto handlers = handlers_;
    while (reading_) {
      auto frame = reader_.next(input);
      if (!frame) return close(of_peer(frame.error()));
      count_memory();
      if (!*frame) return true;
      share_.note_progress();
      last_frame_size_ = (*frame)->size();
      handlers->on_frame(**std::move(frame));
      if (alive.expired()) return false;
    }
    if (!input.empty()) held_back_ = Bytes::copy_of(input);
    return true;
  }

  bool deliver_held_back() {
    if (!held_back_ || !reading_) return true;
    const Bytes input = *std::exchange(held_back_, std::nullopt);
    return deliver(input.view());
  }

  void request_write() {
    context_.scheduler.defer_write(lifetime_.guard([this] { write(); }));
  }

  void write() {
    if (!can_write()) return;
    const std::size_t waiting = queue_.frame_count(), unsent = unsent_bytes();
    if (const Status status = flush(); !status) {
      // The peer's last words may say why it left. Before start() there is nobody to tell, and it tries again.
      if (handlers_ && read()) close({ErrorCode::network_exception, lost_because(status.error().cause)});
      return;
    }
    socket_->written += unsent - unsent_bytes();
    if (queue_.frame_count() < waiting) share_.note_progress();
    count_memory();
    watch_->want_write(can_write());
    const auto handlers = handlers_;
    if (unsent > 0 && unsent_bytes() == 0 && handlers && handlers->on_drained) handlers->on_drained();
  }

  // Before start() there is nobody to tell of an eviction. A receiver that stops reading still has its last frame.
  void count_memory() {
    if (handlers_)
      share_.hold(reader_.memory() + queue_.memory() + (tls_ ? tls_->output().size() : 0) +
                  (socket_ && !reading_ ? last_frame_size_ : 0));
  }

  bool close(const Error& why) {
    // Replies to the frames before a bad one, or to a peer that only stopped sending. Or else an alert.
    if (why.code == ErrorCode::tls_failed) queue_.clear();
    std::ignore = flush();
    lifetime_.cancel();
    watch_.reset();
    socket_.reset();
    queue_.clear();
    tls_.reset();
    encrypted_ = 0;
    reader_.take_frame();
    count_memory();
    const auto handlers = handlers_;
    handlers->on_close(why);
    return false;
  }

  TcpContext& context_;
  SharedSocket socket_;  // None after a close.
  std::optional<Watch> watch_;
  Address local_, remote_;
  std::shared_ptr<Handlers> handlers_;  // Shared with the running call, which may destroy the connection.
  bool reading_ = true;
  FrameReader reader_;
  std::size_t last_frame_size_ = 0;
  std::optional<Bytes> held_back_;  // Read from the socket already when reading was switched off.
  SendQueue queue_;
  std::unique_ptr<TlsSession> tls_;
  std::size_t encrypted_ = 0;  // Taken from the queue, and not all written yet.
  Backlog::Share share_{context_.backlog, [this] { close(evicted(context_.logger, remote_)); }};
  Lifetime lifetime_;
};

}  // namespace

Descriptor open_tcp_socket(const Endpoint& endpoint) {
  Descriptor socket{::socket(endpoint.family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  if (!socket) return socket;
  const int on = 1;
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  ::setsockopt(socket.get(), SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
  // On both kinds, so that a port which an old connection still lingers on can be listened on.
  ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  // Loopback has no congestion to control. Where BBR is the default it would pace segments by a timer, and for good
  // once the connection is made.
  constexpr std::string_view unpaced = "reno";
  if (endpoint.is_loopback()) ::setsockopt(socket.get(), IPPROTO_TCP, TCP_CONGESTION, unpaced.data(), unpaced.size());
  return socket;
}

bool Socket::has_hung_up() const {
  pollfd question{.fd = descriptor.get(), .events = POLLRDHUP};
  return ::poll(&question, 1, 0) > 0;
}

Error evicted(Logger& logger, const Address& remote) {
  logger.warn("closing the connection with {}: it has stalled longest, and too many bytes are in transit", remote);
  return {.code = ErrorCode::network_exception,
          .cause = fmt::format("lost the connection to {}: it stalled while memory was short", remote)};
}

std::unique_ptr<SocketConnection> make_connection(TcpContext& context, SharedSocket socket) {
  return std::make_unique<TcpConnection>(context, std::move(socket));
}

}  // namespace klog::posix
