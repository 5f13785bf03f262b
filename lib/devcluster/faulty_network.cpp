#include "devcluster/faulty_network.h"

#include <list>

namespace klog::devcluster {

class FaultyNetwork::FaultyConnection final : public Connection {
 public:
  FaultyConnection(FaultyNetwork& network, std::unique_ptr<Connection> plain, bool with_peer)
      : network_{network},
        plain_{std::move(plain)},
        with_peer_{with_peer},
        number_{network.next_number_++},
        timer_{network.clock_} {
    network_.connections_[number_] = this;
    follow_faults();
  }

  ~FaultyConnection() override {
    network_.connections_.erase(number_);
    if (is_stalled()) return;
    for (Held& held : held_) plain_->send(std::move(held.frame));  // A slow network loses no last words.
  }

  void secure(std::shared_ptr<const TlsContext> context, std::string host) override {
    plain_->secure(std::move(context), std::move(host));
  }
  std::string peer_subject() const override { return plain_->peer_subject(); }

  void start(Handlers handlers, std::size_t max_frame_size) override {
    if (handlers.on_drained) {
      handlers.on_drained = [this, on_drained = std::move(handlers.on_drained)]() mutable {
        if (held_.empty()) on_drained();
      };
    }
    plain_->start(std::move(handlers), max_frame_size);
  }

  void set_max_frame_size(std::size_t size) override { plain_->set_max_frame_size(size); }

  void set_reading(bool on) override {
    reading_ = on;
    plain_->set_reading(on && !is_stalled());
  }

  void send(Payload frame) override {
    if (held_.empty() && network_.delay_ == Duration{} && !is_stalled()) return plain_->send(std::move(frame));
    // The plain connection notices a region's file being truncated only while it has the region itself.
    if (frame.has_regions()) {
      if (Result<Bytes> copy = frame.flatten()) frame = Payload{*std::move(copy)};
    }
    held_bytes_ += frame.size();
    held_.push_back({network_.clock_.now(), std::move(frame)});
    if (!timer_.pending()) release();
  }

  bool is_abandoned() const override { return plain_->is_abandoned(); }
  std::size_t unsent_bytes() const override { return held_bytes_ + plain_->unsent_bytes(); }
  const Address& local_address() const override { return plain_->local_address(); }
  const Address& remote_address() const override { return plain_->remote_address(); }

  void follow_faults() {
    set_reading(reading_);
    release();
  }

 private:
  struct Held {
    Instant sent;
    Payload frame;
  };

  bool is_stalled() const { return with_peer_ && network_.isolated_; }

  void release() {
    timer_.cancel();
    for (; !held_.empty() && !is_stalled(); held_.pop_front()) {
      const Instant due = held_.front().sent + network_.delay_;
      if (due > network_.clock_.now()) return timer_.at(due, [this] { release(); });
      held_bytes_ -= held_.front().frame.size();
      plain_->send(std::move(held_.front().frame));
    }
  }

  FaultyNetwork& network_;
  std::unique_ptr<Connection> plain_;
  bool with_peer_;
  bool reading_ = true;
  std::uint64_t number_;
  std::list<Held> held_;
  std::size_t held_bytes_ = 0;
  Timer timer_;
};

Result<std::unique_ptr<Listener>> FaultyNetwork::listen(const Address& address,
                                                        Callback<std::unique_ptr<Connection>> on_accept) {
  return plain_.listen(address, [this, for_peers = address.port == peer_port_,
                                 on_accept = std::move(on_accept)](std::unique_ptr<Connection> connection) mutable {
    on_accept(std::make_unique<FaultyConnection>(*this, std::move(connection), for_peers));
  });
}

void FaultyNetwork::connect(const Address& address, Callback<Result<std::unique_ptr<Connection>>> done) {
  // Not even a refusal gets through, as that would tell of a crash.
  auto finish = [this, address, done = std::move(done)](Result<std::unique_ptr<Connection>> connection) mutable {
    if (isolated_) {
      return done(
          fail(ErrorCode::network_exception, fmt::format("cannot connect to {}: this node is isolated", address)));
    }
    if (!connection) return done(fail(connection.error()));
    done(std::make_unique<FaultyConnection>(*this, *std::move(connection), true));
  };
  if (!isolated_) return plain_.connect(address, std::move(finish));
  clock_.defer([finish = std::move(finish)]() mutable { finish(fail(ErrorCode::network_exception)); });
}

void FaultyNetwork::set_faults(bool isolated, Duration delay) {
  if (isolated == isolated_ && delay == delay_) return;
  isolated_ = isolated;
  delay_ = delay;
  for (const auto& [number, connection] : connections_) connection->follow_faults();
}

}  // namespace klog::devcluster
