#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "controller/broker_links.h"
#include "net/awake_clock.h"
#include "runtime/runtime.h"

namespace klog::controller {

// The active controller's sessions: which registered brokers it takes to be alive. None of this is in the log.
//
// A session ends after a timeout of silence, not counting time that our own loop was stalled. While a broker has no
// link its peer port is probed, and a refused connection ends the session at once.
// Threads: the loop only.
class Liveness {
 public:
  // `on_dead` gets the reason, never inside a call to this object, and must end() the session.
  Liveness(Runtime runtime, Duration timeout, Callback<NodeId, std::string_view> on_dead);

  // A full session for a broker that an earlier controller took to be alive.
  void inherit(const metadata::Broker& broker);
  void heard(const metadata::Broker& broker, LinkId link);
  void link_closed(NodeId node, LinkId link);
  // Another process claims the broker's id. A machine that lost power left its link open, so this probes regardless.
  void doubt(NodeId node);
  void end(NodeId node) { sessions_.erase(node); }

  bool alive(NodeId node) const { return sessions_.contains(node); }
  // The one over which the broker was last heard, while it is open.
  std::optional<LinkId> link_of(NodeId node) const;

 private:
  struct Session {
    explicit Session(Clock& clock) : silence_timer{clock}, probe_timer{clock} {}

    Address peer_address;
    std::optional<LinkId> link;
    Instant deadline;  // By `awake_`.
    Timer silence_timer;
    Timer probe_timer;
    Lifetime probes;
  };

  Session& renew(const metadata::Broker& broker);
  void judge_silence(NodeId node);
  void probe(NodeId node, Duration next_wait);

  Runtime runtime_;
  Duration timeout_;
  Callback<NodeId, std::string_view> on_dead_;
  net::AwakeClock awake_;
  std::map<NodeId, Session> sessions_;
};

}  // namespace klog::controller
