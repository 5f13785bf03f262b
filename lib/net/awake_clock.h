#pragma once

#include "runtime/clock.h"

namespace klog::net {

// The time by which silence is judged. It keeps pace with the monotonic clock while our own loop does, and all but
// stands still while the loop is stalled or the machine is suspended: a peer is not blamed for what we could not hear.
//
// It wakes the loop once a `step`, and a stall of any length counts as at most one step. So choose a step of at most a
// quarter of the shortest silence that matters. A long step is cut to whole seconds, to fall on the beat of heartbeats.
// Threads: the loop only.
class AwakeClock {
 public:
  // `on_step` is for periodic work that should share those wake-ups.
  AwakeClock(Clock& clock, Duration step, Callback<> on_step = [] {});

  // Comparable only with other readings of this clock.
  Instant now();
  // How long a Timer should wait for `deadline`. After a stall it rings early by this clock, so look again then.
  Duration until(Instant deadline);

 private:
  void keep_watch();

  Clock& clock_;
  Duration step_;
  Instant last_look_;  // By the monotonic clock.
  Instant now_;
  Callback<> on_step_;
  Timer timer_;
};

}  // namespace klog::net
