#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

#include "runtime/posix/frame_reader.h"
#include "runtime/posix/send_queue.h"
#include "runtime/posix/tcp.h"

namespace klog::posix {
namespace {

// One connection's share of a turn. No further call is made once it is spent.
constexpr std::size_t read_budget = 256 * 1024;
constexpr std::size_t write_budget = 4 * 1024 * 1024;
// A large frame is likely to be followed by another, of which little should pass through the scratch buffer.
constexpr std::size_t lookahead_after_large_frame = 4096;

class TcpConnection final : public SocketConnection {
 public:
  TcpConnection(TcpContext& context, SharedSocket socket)
      : context_{context}, socket_{std::move(socket)}, local_{socket_->local}, remote_{socket_->remote} {
    watch_.emplace(context.poller, socket_->descriptor, [this](Readiness ready) { on_ready(ready); });
  }

  ~TcpConnection() override {
    if (socket_) std::ignore = queue_.write_to(socket_->descriptor.get(), write_budget);
  }

  void start(Handlers handlers, std::size_t max_frame_size) override {
    handlers_ = std::make_shared<Handlers>(std::move(handlers));
    reader_.set_max_frame_size(max_frame_size);
    set_reading(reading_);
    if (!queue_.empty()) request_write();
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
    const bool was_idle = queue_.empty();
    queue_.push(std::move(frame), sent);
    count_memory();
    if (was_idle) request_write();
  }

  std::size_t unsent_bytes() const override { return queue_.bytes(); }
  const Address& local_address() const override { return local_; }
  const Address& remote_address() const override { return remote_; }

 private:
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
      if (gap.size() >= scratch.size()) scratch = scratch.first(lookahead_after_large_frame);
      std::array pieces{iovec{gap.data(), gap.size()}, iovec{scratch.data(), scratch.size()}};
      msghdr message{.msg_iov = pieces.data(), .msg_iovlen = pieces.size()};
      const ssize_t outcome = gap.empty() ? ::recv(socket_->descriptor.get(), scratch.data(), scratch.size(), 0)
                                          : ::recvmsg(socket_->descriptor.get(), &message, 0);
      if (outcome < 0 && (errno == EAGAIN || errno == EINTR)) break;
      if (outcome < 0) return close_as_lost(describe_errno(errno));
      if (outcome == 0) return close(ErrorCode::network_exception, fmt::format("{} closed the connection", remote_));

      const auto count = static_cast<std::size_t>(outcome);
      const std::size_t into_gap = std::min(count, gap.size());
      context_.heap.note_traffic(count);
      reader_.filled(into_gap);
      if (!deliver({scratch.data(), count - into_gap})) return false;
      if (count < gap.size() + scratch.size()) break;  // The socket is empty, and another call would only say so.
      total += count;
    }
    return true;
  }

  bool deliver(std::string_view input) {
    const auto alive = lifetime_.watch();
    const auto handlers = handlers_;
    while (reading_) {
      auto frame = reader_.next(input);
      if (!frame) return close(frame.error().code, fmt::format("{} {}", remote_, frame.error().cause));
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
    const std::size_t waiting = queue_.frame_count(), unsent = queue_.bytes();
    if (waiting == 0) return;
    if (const Status status = queue_.write_to(socket_->descriptor.get(), write_budget); !status) {
      // The peer's last words may say why it left. Before start() there is nobody to tell, and it tries again.
      if (handlers_ && read()) close_as_lost(status.error().cause);
      return;
    }
    socket_->written += unsent - queue_.bytes();
    if (queue_.frame_count() < waiting) share_.note_progress();
    count_memory();
    watch_->want_write(!queue_.empty());
    const auto handlers = handlers_;
    if (queue_.empty() && handlers && handlers->on_drained) handlers->on_drained();
  }

  // Before start() there is nobody to tell of an eviction. A receiver that stops reading still has its last frame.
  void count_memory() {
    if (handlers_) share_.hold(reader_.memory() + queue_.memory() + (socket_ && !reading_ ? last_frame_size_ : 0));
  }

  void evict() {
    Error why = evicted(context_.logger, remote_);
    close(why.code, std::move(why.cause));
  }

  bool close_as_lost(std::string_view why) {
    return close(ErrorCode::network_exception, fmt::format("lost the connection to {}: {}", remote_, why));
  }

  bool close(ErrorCode code, std::string cause) {
    // Replies to the frames before a bad one, or to a peer that only stopped sending.
    std::ignore = queue_.write_to(socket_->descriptor.get(), write_budget);
    lifetime_.cancel();
    watch_.reset();
    socket_.reset();
    queue_.clear();
    reader_.take_frame();
    count_memory();
    const auto handlers = handlers_;
    handlers->on_close({.code = code, .cause = std::move(cause)});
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
  Backlog::Share share_{context_.backlog, [this] { evict(); }};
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
