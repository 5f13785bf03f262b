#pragma once

#include <memory>
#include <optional>
#include <set>

#include "net/peer_handshake.h"
#include "runtime/runtime.h"

namespace klog::net {

// Keeps one link to a node up, from construction to destruction, and tells when that node has crashed.
// It redials at once after a close, and then waits an eighth of the time that the link has been down, at most 250 ms.
// Threads: the loop only. No callback runs inside the call that caused it, and any may destroy the dialer.
class Dialer {
 public:
  struct Target {
    NodeId node{};
    Address address;
    Service service{};
  };
  // Each is optional.
  struct Handlers {
    Callback<> on_up;
    Callback<Bytes> on_message;
    // The link closed, and what was sent on it may be lost. The verdict, if any, follows within a round trip.
    Callback<const Error&> on_down;
    // The process that we last had a link to is gone: its port refuses connections, or a new incarnation answers
    // there. Once for each incarnation, after its on_down and before its successor's on_up. Silence is never a crash.
    Callback<const Identity&> on_crashed;
    // A handshake failed, for example with `inconsistent_cluster_id`. The dialer has logged it and keeps trying.
    Callback<const Error&> on_refused;
    Callback<> on_drained;
  };

  // `self` must outlive the dialer.
  Dialer(Runtime runtime, const Identity& self, Target target, Handlers handlers);

  const Target& target() const { return target_; }
  bool is_up() const { return up_; }
  // Null while the link is down.
  Link* link() const { return up_ ? link_.get() : nullptr; }

  // Dropped while the link is down.
  void send(Payload message);
  std::size_t unsent_bytes() const { return up_ ? link_->unsent_bytes() : 0; }

  // There is reason to think that the node is back: skips the wait before the next attempt.
  void retry_now();
  // Gives up a link that has gone silent, without calling on_down, and dials again.
  void redial();

 private:
  void dial();
  void greet(Result<std::unique_ptr<Connection>> connection);
  void hear_answer(const Bytes& frame);
  // False if the answer is not to be believed, or was only a challenge.
  bool authenticate(const Answer& answer);
  void come_up(const Identity& peer, PeerVersion version);
  void go_down(Error reason);
  void fail_attempt(const Error& error);
  void be_refused(const Error& error);
  bool report_crash();
  void complain(const Error& error);
  void dial_after(Duration delay);
  Duration backoff() const;

  Runtime runtime_;
  const Identity& self_;
  Target target_;
  Handlers handlers_;

  std::unique_ptr<Link> link_;
  Hello hello_;
  std::string challenge_;
  bool up_ = false;
  bool waiting_ = false;               // Between attempts.
  Instant since_;                      // When the link last came up or went down.
  int short_lives_ = 0;                // Links in a row that closed soon after they came up.
  std::optional<Identity> last_peer_;  // Until it is found to have crashed.
  std::set<ErrorCode> complaints_;     // What was logged since the link was last up.
  Timer timer_;                        // The next attempt, or the deadline of this one.
  Lifetime attempt_;
};

}  // namespace klog::net
