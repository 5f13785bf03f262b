// A connection in two halves. The far one has the socket, on a processor thread. The near one is what the loop sees.
// They share nothing but the Socket, and speak in tasks.
#include <deque>

#include "runtime/posix/frame_reader.h"
#include "runtime/posix/network_thread.h"

namespace klog::posix {
namespace {

// How far the far half reads ahead of the frames that were delivered.
constexpr std::size_t read_ahead = 256 << 10;
// A limit below this is a stranger's, and the frame that is being delivered may raise it. So nothing is read ahead.
constexpr std::size_t smallest_settled_limit = 64 << 10;

std::size_t weight_of(const Bytes& frame) { return frame.size() + 128; }
std::size_t window_under(std::size_t max_frame_size) {
  return max_frame_size < smallest_settled_limit ? 1 : read_ahead;
}

class NearHalf;
// How the far half reaches the near one, for as long as that exists. Only the loop may lock it.
using NearLink = std::weak_ptr<NearHalf*>;

class FarHalf {
 public:
  FarHalf(NetworkThread::Inside& inside, SharedSocket socket, NearLink near)
      : to_loop_{inside.to_loop},
        near_{std::move(near)},
        connection_{make_connection(inside.context, std::move(socket))} {}

  void secure(std::shared_ptr<const TlsContext> context, std::string host) {
    connection_->secure(std::move(context), std::move(host));
  }
  void start(std::size_t max_frame_size);

  void set_max_frame_size(std::size_t size) {
    window_ = window_under(size);
    connection_->set_max_frame_size(size);
  }

  void note_delivered(std::size_t weight) {
    undelivered_ -= weight;
    connection_->set_reading(undelivered_ < window_);
  }

  void send(Payload frame, Instant sent) {
    accepted_ += sizeof(std::int32_t) + frame.size();
    connection_->send_on(std::move(frame), sent);
  }

 private:
  void tell(auto task) {
    to_loop_.post([near = near_, task = std::move(task)]() mutable {
      NearHalf* const half = near.expired() ? nullptr : *near.lock();
      if (half) task(*half);
    });
  }

  Courier& to_loop_;
  NearLink near_;
  std::unique_ptr<SocketConnection> connection_;
  std::size_t window_ = 0, undelivered_ = 0;
  std::uint64_t accepted_ = 0;
};

class NearHalf final : public Connection {
 public:
  NearHalf(NetworkThread& processor, TcpContext& context, SharedSocket socket)
      : processor_{processor},
        context_{context},
        number_{processor.take_number()},
        socket_{socket},
        local_{socket->local},
        remote_{socket->remote} {
    processor.post(
        [number = number_, socket = std::move(socket), near = NearLink{self_}](NetworkThread::Inside& inside) mutable {
          inside.served[number] = std::make_shared<FarHalf>(inside, std::move(socket), near);
        });
  }

  ~NearHalf() override { hang_up(); }

  void secure(std::shared_ptr<const TlsContext> context, std::string host) override {
    tell([context = std::move(context), host = std::move(host)](FarHalf& far) { far.secure(context, host); });
  }

  std::string peer_subject() const override { return peer_subject_; }

  void start(Handlers handlers, std::size_t max_frame_size) override {
    handlers_ = std::make_shared<Handlers>(std::move(handlers));
    max_frame_size_ = max_frame_size;
    tell([max_frame_size](FarHalf& far) { far.start(max_frame_size); });
  }

  void set_max_frame_size(std::size_t size) override {
    max_frame_size_ = size;
    tell([size](FarHalf& far) { far.set_max_frame_size(size); });
  }

  void set_reading(bool on) override {
    reading_ = on;
    count_memory();
    if (on && (ending_ || !inbox_.empty())) resume_.request();
  }

  bool is_abandoned() const override {
    const SharedSocket socket = socket_.lock();
    return closed_ || !socket || socket->has_hung_up();
  }

  void send(Payload frame) override {
    if (closed_) return;
    sent_ += sizeof(std::int32_t) + frame.size();
    tell([frame = std::move(frame), now = context_.scheduler.now()](FarHalf& far) mutable {
      far.send(std::move(frame), now);
    });
  }

  std::size_t unsent_bytes() const override {
    const SharedSocket socket = socket_.lock();
    return closed_ || !socket ? 0 : sent_ - socket->written;
  }
  const Address& local_address() const override { return local_; }
  const Address& remote_address() const override { return remote_; }

  // From the far half.

  void note_subject(std::string subject) { peer_subject_ = std::move(subject); }

  void receive(Bytes frame) {
    inbox_bytes_ += frame.size();
    inbox_.push_back(std::move(frame));
    deliver();
  }

  void note_drained(std::uint64_t written) {
    const auto handlers = handlers_;
    drained_ = written;
    if (written == sent_ && handlers->on_drained) handlers->on_drained();
  }

  // The frames that came before it are delivered first. But a receiver may have paused until its sends drain,
  // which they never will.
  void note_closed(Error why) {
    ending_ = std::move(why);
    if (reading_) return deliver();
    if (drained_ < sent_) close(Error{*ending_});
  }

 private:
  void tell(auto task) {
    if (closed_) return;
    processor_.post([number = number_, task = std::move(task)](NetworkThread::Inside& inside) mutable {
      task(*static_cast<FarHalf*>(inside.served.at(number).get()));
    });
  }

  void deliver() {
    const NearLink alive = self_;
    const auto handlers = handlers_;
    while (reading_ && !inbox_.empty()) {
      Bytes frame = std::move(inbox_.front());
      inbox_.pop_front();
      inbox_bytes_ -= last_frame_size_ = frame.size();
      // It may have been read before the limit was lowered.
      if (frame.size() > max_frame_size_) return close(too_large(std::ssize(frame)));
      share_.note_progress();
      unreported_ += weight_of(frame);
      if (unreported_ >= read_ahead) {
        report_delivered();
        processor_.flush();  // The next large frame is read while this one is handled.
      }
      const std::size_t window = window_under(max_frame_size_);
      handlers->on_frame(std::move(frame));
      if (alive.expired()) return;
      if (2 * unreported_ >= window) report_delivered();
    }
    count_memory();
    if (ending_ && reading_) close(Error{*ending_});
  }

  Error too_large(std::int64_t length) const {
    Error error = frame_too_large(length, max_frame_size_);
    error.cause = fmt::format("{} {}", remote_, error.cause);
    return error;
  }

  void report_delivered() {
    tell([weight = std::exchange(unreported_, 0)](FarHalf& far) { far.note_delivered(weight); });
  }

  // A receiver that stops reading still has its last frame.
  void count_memory() { share_.hold(closed_ ? 0 : inbox_bytes_ + (reading_ ? 0 : last_frame_size_)); }

  void hang_up() {
    if (std::exchange(closed_, true)) return;
    self_.reset();
    processor_.post([number = number_](NetworkThread::Inside& inside) { inside.served.erase(number); });
    processor_.flush();
  }

  void close(const Error& why) {
    hang_up();
    inbox_.clear();
    ending_.reset();
    count_memory();
    std::shared_ptr{handlers_}->on_close(why);
  }

  NetworkThread& processor_;
  TcpContext& context_;
  std::uint64_t number_;
  std::weak_ptr<Socket> socket_;
  Address local_, remote_;
  std::string peer_subject_;
  std::shared_ptr<NearHalf*> self_ = std::make_shared<NearHalf*>(this);
  std::shared_ptr<Handlers> handlers_;  // Shared with the running call, which may destroy the connection.
  bool reading_ = true, closed_ = false;
  std::optional<Error> ending_;

  std::deque<Bytes> inbox_;
  std::size_t inbox_bytes_ = 0, last_frame_size_ = 0, max_frame_size_ = 0;
  std::size_t unreported_ = 0;  // The weight of delivered frames that the far half has not heard of.
  std::uint64_t sent_ = 0, drained_ = 0;

  Deferred resume_{context_.scheduler, [this] { deliver(); }};
  Backlog::Share share_{context_.backlog, [this] { close(evicted(context_.logger, remote_)); }};
};

void FarHalf::start(std::size_t max_frame_size) {
  window_ = window_under(max_frame_size);
  const auto on_frame = [this, is_first = true](Bytes frame) mutable {
    if (std::exchange(is_first, false))
      tell([subject = connection_->peer_subject()](NearHalf& near) { near.note_subject(subject); });
    undelivered_ += weight_of(frame);
    if (undelivered_ >= window_) connection_->set_reading(false);
    tell([frame = std::move(frame)](NearHalf& near) mutable { near.receive(std::move(frame)); });
  };
  const auto on_close = [this](const Error& why) { tell([why](NearHalf& near) { near.note_closed(why); }); };
  const auto on_drained = [this] { tell([written = accepted_](NearHalf& near) { near.note_drained(written); }); };
  connection_->start({on_frame, on_close, on_drained}, max_frame_size);
}

}  // namespace

std::unique_ptr<Connection> relay_connection(NetworkThread& processor, TcpContext& loop, SharedSocket socket) {
  return std::make_unique<NearHalf>(processor, loop, std::move(socket));
}

}  // namespace klog::posix
