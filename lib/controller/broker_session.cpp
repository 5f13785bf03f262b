#include "controller/broker_session.h"

#include <algorithm>

namespace klog::controller {

BrokerSession::BrokerSession(Runtime runtime, const config::BrokerConfig& config, const net::Identity& self,
                             const metadata::Image& image, Registration registration, Handlers handlers)
    : runtime_{runtime},
      config_{config},
      self_{self},
      image_{image},
      registration_{std::move(registration)},
      handlers_{std::move(handlers)},
      heartbeat_timer_{runtime.clock},
      calls_{runtime} {}

void BrokerSession::follow(std::optional<net::Dialer::Target> controller) {
  // While an election is on, the old link may still be the right one.
  if (!controller) return;
  if (dialer_ && dialer_->target().node == controller->node && dialer_->target().address == controller->address)
    return dialer_->retry_now();
  lose_link();
  dialer_.emplace(runtime_, self_, *std::move(controller),
                  net::Dialer::Handlers{.on_up = [this] { await_ready(); },
                                        .on_message = [this](const Bytes& bytes) { receive(bytes); },
                                        .on_down = [this](const Error&) { lose_link(); }});
}

void BrokerSession::on_change(const metadata::Changes& changes, raft::Index applied) {
  applied_ = applied;
  const metadata::Broker* registered = image_.broker(self_.node);
  if (!registered || registered->incarnation != self_.incarnation) return;

  const bool news = !known_ || known_->fenced != registered->fenced;
  known_ = *registered;
  note_leaderless(changes);
  // A broker that finds itself fenced while it lives says so at once.
  if (wished_ != wish() || !unreported_.empty() || (news && known_->fenced)) beat();
  send_calls();
  catch_up();
}

void BrokerSession::call(Request request, Duration timeout, Callback<Result<Response>> done) {
  calls_.add(std::move(request), timeout, std::move(done));
  send_calls();
}

void BrokerSession::leave() {
  leaving_ = true;
  beat();
}

bool BrokerSession::in_touch() const { return in_touch_until_ && runtime_.clock.now() < *in_touch_until_; }

Wish BrokerSession::wish() const {
  if (!leaving_) return Wish::serve;
  return known_->stopping ? Wish::leave : Wish::hand_over;
}

// The controller may need to compare logs to find a leader. Telling it unasked saves it asking.
void BrokerSession::note_leaderless(const metadata::Changes& changes) {
  const auto note = [&](const metadata::PartitionKey& key) {
    const metadata::Partition* partition = image_.partition(key);
    if (partition && !partition->leader && partition->replicas.size() > 1 &&
        metadata::contains(partition->replicas, self_.node)) {
      leaderless_[key] = partition->leader_epoch;
      unreported_.insert(key);
    } else {
      leaderless_.erase(key);
      unreported_.erase(key);
    }
  };
  if (!changes.everything) {
    for (const metadata::PartitionKey& key : changes.partitions) note(key);
    return;
  }
  leaderless_.clear();
  unreported_.clear();
  for (const auto& [id, topic] : image_.topics()) {
    for (PartitionId index{}; topic.partition(index); index = successor(index)) note({id, index});
  }
}

// Nothing is sent until then, so nothing else would show that the other end has lost power and forgotten the link.
void BrokerSession::await_ready() {
  heartbeat_timer_.after(config_.session_timeout, [this] { dialer_->redial(); });
}

void BrokerSession::receive(const Bytes& bytes) {
  Result<ControllerMessage> message = decode_controller_message(bytes);
  if (!message) {
    runtime_.logger.warn("closing the link to controller {}: {}", dialer_->target().node, message.error());
    lose_link();
    return dialer_->redial();
  }
  unanswered_ = {};
  const Overloaded act{[&](Ready&) {
                         ready_ = true;
                         for (const auto& [key, epoch] : leaderless_) unreported_.insert(key);
                         beat();
                         send_calls();
                         schedule_tick();
                       },
                       [&](Refused& refused) { handlers_.on_fatal(refused.error); },
                       [&](Heard& heard) {
                         // Replacing one that still waits could keep a lagging broker out of touch for good.
                         if (!heard_ || heard.index == heard_->index) heard_ = heard;
                       },
                       [&](Answer& answer) { calls_.receive(std::move(answer)); }};
  std::visit(act, *message);
  catch_up();
}

void BrokerSession::lose_link() {
  ready_ = false;
  wished_.reset();
  heartbeat_timer_.cancel();
  calls_.link_lost();
}

void BrokerSession::schedule_tick() {
  // Two heartbeats may be late before the session ends, whatever the settings say.
  const Duration interval = std::min(config_.heartbeat_interval, config_.session_timeout / 3);
  heartbeat_timer_.on_beat(interval, [this, interval] { tick(interval); });
}

void BrokerSession::tick(Duration interval) {
  if (known_) unanswered_ += interval;
  if (unanswered_ > config_.session_timeout) {
    lose_link();
    return dialer_->redial();
  }
  beat();
  schedule_tick();
}

void BrokerSession::beat() {
  if (!ready_) return;
  if (!known_) {
    Address& address = registration_.broker.peer_address;
    if (address.host.empty()) address.host = dialer_->link()->local_address().host;
    return dialer_->send(encode(BrokerMessage{registration_}));
  }
  wished_ = wish();
  Heartbeat heartbeat{.epoch = known_->epoch, .wish = *wished_, .sent = runtime_.clock.now().time_since_epoch()};
  for (const metadata::PartitionKey& key : std::exchange(unreported_, {})) {
    const Epoch epoch = leaderless_.at(key);
    heartbeat.leaderless.push_back({key, epoch, handlers_.log_end(key.topic, key.partition)});
  }
  dialer_->send(encode(BrokerMessage{std::move(heartbeat)}));
}

// Only behind a heartbeat, which makes the link the session's.
void BrokerSession::send_calls() {
  if (!wished_) return;
  calls_.send(*known_, [this](Call call) { dialer_->send(encode(BrokerMessage{std::move(call)})); });
}

// The controller's session runs from when it got the heartbeat, so ours, which runs from the sending, ends first.
void BrokerSession::catch_up() {
  if (heard_ && heard_->index <= applied_) {
    in_touch_until_ = Instant{heard_->sent} + config_.session_timeout;
    heard_.reset();
  }
  calls_.complete(applied_);
}

}  // namespace klog::controller
