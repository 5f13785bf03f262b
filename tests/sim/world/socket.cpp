#include "sim/world/socket.h"

#include "base/crc32c.h"
#include "sim/world/process.h"
#include "sim/world/world.h"

namespace klog::sim {
namespace {

constexpr std::size_t window_bytes = 256 * 1024;  // What the two kernels hold between them.

std::size_t wire_size(const Payload& frame) { return sizeof(std::int32_t) + frame.size(); }

// The receiver may write to a frame, so it never shares the sender's buffer.
Result<Bytes> private_copy(const Payload& frame) {
  const Bytes bytes = KLOG_TRY(frame.flatten());
  const bool shared = frame.parts().size() == 1 && std::holds_alternative<Bytes>(frame.parts()[0]);
  return shared ? Bytes::copy_of(bytes.view()) : bytes;
}

}  // namespace

class SimConnection final : public Connection {
 public:
  explicit SimConnection(std::shared_ptr<Socket> socket) : socket_{std::move(socket)} {}
  ~SimConnection() override {
    if (socket_->process_.alive()) socket_->flush();
    socket_->close();
    socket_->handlers_.reset();
  }

  void secure(std::shared_ptr<const TlsContext>, std::string) override {
    KLOG_ASSERT(false, "TLS is tested on real sockets");
  }
  std::string peer_subject() const override { return {}; }
  void start(Handlers handlers, std::size_t max_frame_size) override {
    socket_->handlers_ = std::make_shared<Handlers>(std::move(handlers));
    socket_->max_frame_size_ = max_frame_size;
    socket_->pump();
  }
  void set_max_frame_size(std::size_t size) override { socket_->max_frame_size_ = size; }
  void set_reading(bool on) override {
    socket_->reading_ = on;
    socket_->pump();
  }
  bool is_abandoned() const override { return socket_->is_abandoned(); }
  void send(Payload frame) override { socket_->send(std::move(frame)); }
  std::size_t unsent_bytes() const override { return socket_->unsent_bytes_; }
  const Address& local_address() const override { return socket_->local_; }
  const Address& remote_address() const override { return socket_->remote_; }

 private:
  std::shared_ptr<Socket> socket_;
};

Duration Route::latency(World& world) const { return world.between(50us, 500us + extra_delay); }

Socket::Socket(Process& process, const Route& inbound, Address local)
    : process_{process}, world_{process.host().world()}, inbound_{inbound}, local_{std::move(local)} {}

void Socket::join(const std::shared_ptr<Socket>& a, const std::shared_ptr<Socket>& b) {
  for (const auto& [self, peer] : {std::pair{a, b}, std::pair{b, a}}) {
    self->peer_ = peer;
    self->peer_host_ = &peer->host();
    self->remote_ = peer->local_;
  }
}

std::unique_ptr<Connection> Socket::open() { return std::make_unique<SimConnection>(shared_from_this()); }

const Host& Socket::host() const { return process_.host(); }

bool Socket::connects(const Host& from, const Host& to) const { return &host() == &from && peer_host_ == &to; }

void Socket::close() {
  if (std::exchange(closed_, true)) return;
  unsent_.clear();
  incoming_.clear();
  unsent_bytes_ = incoming_bytes_ = 0;
  if (const auto peer = peer_.lock(); peer && !vanished_) peer->receive(std::nullopt);
}

void Socket::vanish() {
  if (closed_) return;
  vanished_ = true;
  close();
  const auto peer = peer_.lock();
  if (!peer || peer->closed_) return;
  peer->vanished_peer_ = shared_from_this();
  for (; !peer->incoming_.empty() && peer->incoming_.back().arrival > world_.now(); peer->incoming_.pop_back()) {
    if (const auto& frame = peer->incoming_.back().frame) peer->incoming_bytes_ -= wire_size(*frame);
  }
  if (!peer->unsent_.empty()) peer->request_flush();
}

void Socket::reset() {
  incoming_.clear();
  incoming_bytes_ = 0;
  receive(std::nullopt);
}

void Socket::send(Payload frame) {
  if (closed_) return;
  unsent_bytes_ += wire_size(frame);
  unsent_.push_back(std::move(frame));
  request_flush();
}

void Socket::request_flush() {
  if (std::exchange(flush_scheduled_, true)) return;
  process_.defer([self = shared_from_this()] {
    self->flush_scheduled_ = false;
    if (self->unsent_.empty()) return;
    self->flush();
    const auto handlers = self->handlers_;
    if (self->unsent_.empty() && handlers && handlers->on_drained) handlers->on_drained();
  });
}

void Socket::flush() {
  const auto peer = peer_.lock();
  for (; !unsent_.empty() && (!peer || peer->incoming_bytes_ < window_bytes); unsent_.pop_front()) {
    unsent_bytes_ -= wire_size(unsent_.front());
    if (peer) peer->receive(std::move(unsent_.front()));
  }
}

void Socket::receive(std::optional<Payload> frame) {
  if (closed_ && !vanished_) return;
  if (frame) incoming_bytes_ += wire_size(*frame);
  incoming_.push_back({.arrival = world_.now() + inbound_.latency(world_), .frame = std::move(frame)});
  pump();
}

bool Socket::is_abandoned() const {
  if (closed_) return true;
  return !inbound_.cut && !incoming_.empty() && !incoming_.back().frame && incoming_.back().arrival <= world_.now();
}

bool Socket::can_deliver() const {
  if (incoming_.empty() || inbound_.cut) return false;
  return vanished_ ? host().powered() : handlers_ && reading_ && !process_.paused();
}

void Socket::pump() {
  if (delivery_scheduled_ || !can_deliver()) return;
  delivery_scheduled_ = true;
  world_.schedule(nullptr, std::max(world_.now(), incoming_.front().arrival),
                  [self = shared_from_this()] { self->deliver(); });
}

void Socket::deliver() {
  world_.confine_event_to(host());
  while (can_deliver() && incoming_.front().arrival <= world_.now()) {
    Packet packet = std::move(incoming_.front());
    incoming_.pop_front();
    if (packet.frame) incoming_bytes_ -= wire_size(*packet.frame);
    hand_over(std::move(packet));
  }
  delivery_scheduled_ = false;
  pump();
  if (const auto peer = peer_.lock(); peer && !peer->unsent_.empty()) peer->request_flush();
}

void Socket::hand_over(Packet packet) {
  if (vanished_) {  // The new kernel knows nothing of this connection.
    if (const auto peer = peer_.lock(); peer && !peer->closed_) peer->receive(std::nullopt);
    return;
  }
  const auto lost = [this] {
    close_with({.code = ErrorCode::network_exception, .cause = fmt::format("{} closed the connection", remote_)});
  };
  if (!packet.frame) return lost();
  if (packet.frame->size() > max_frame_size_) {
    return close_with({.code = ErrorCode::message_too_large,
                       .cause = fmt::format("{} sent a frame of {} bytes, and the limit is {}", remote_,
                                            packet.frame->size(), max_frame_size_)});
  }
  // File regions are read only now, as late as sendfile could.
  auto frame = private_copy(*packet.frame);
  if (!frame) return lost();
  world_.add_to_trace(crc32c(frame->view()));
  const auto handlers = handlers_;
  handlers->on_frame(*std::move(frame));
}

void Socket::close_with(const Error& error) {
  close();
  const auto handlers = handlers_;
  handlers->on_close(error);
}

}  // namespace klog::sim
