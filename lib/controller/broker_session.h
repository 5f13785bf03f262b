#pragma once

#include <map>
#include <optional>
#include <set>

#include "controller/calls.h"
#include "net/peer_dialer.h"

namespace klog::controller {

// A broker's side of its session with whichever controller is active. The timer only keeps the session alive: every
// step of starting and stopping is taken as soon as the step before it shows in the image.
// Threads: the loop only.
class BrokerSession {
 public:
  struct Handlers {
    std::move_only_function<LogEnd(TopicId, PartitionId)> log_end;
    Callback<const Error&> on_fatal;  // Must not destroy the session.
  };

  // An empty host in the registration's peer address stands for ours on the way to the controller.
  // The references must outlive it.
  BrokerSession(Runtime runtime, const config::BrokerConfig& config, const net::Identity& self,
                const metadata::Image& image, Registration registration, Handlers handlers);

  void follow(std::optional<net::Dialer::Target> controller);
  // The image has replayed up to `applied`, and the broker has acted on `changes`.
  void on_change(const metadata::Changes& changes, raft::Index applied);

  void call(Request request, Duration timeout, Callback<Result<Response>> done);
  // Asks to hand partitions over, and then to be fenced.
  void leave();

  bool has_controller() const { return ready_; }
  bool in_touch() const;

 private:
  Wish wish() const;
  void note_leaderless(const metadata::Changes& changes);

  void await_ready();
  void receive(const Bytes& bytes);
  void lose_link();
  void schedule_tick();
  void tick(Duration interval);
  void beat();
  void send_calls();
  void catch_up();

  Runtime runtime_;
  const config::BrokerConfig& config_;
  const net::Identity& self_;
  const metadata::Image& image_;
  Registration registration_;
  Handlers handlers_;

  std::optional<net::Dialer> dialer_;
  bool ready_ = false;
  Duration unanswered_{};  // In heartbeat intervals, which a stall of our own loop does not add to.
  Timer heartbeat_timer_;

  raft::Index applied_{};
  std::optional<metadata::Broker> known_;  // This run, as the broker last saw it.
  bool leaving_ = false;
  std::optional<Wish> wished_;                          // On this link.
  std::map<metadata::PartitionKey, Epoch> leaderless_;  // Ours, with their leader epochs, as the broker last saw them.
  std::set<metadata::PartitionKey> unreported_;         // Those not yet told of on this link.
  std::optional<Heard> heard_;                          // Counts once the image has caught up with it.
  std::optional<Instant> in_touch_until_;
  Calls calls_;
};

}  // namespace klog::controller
