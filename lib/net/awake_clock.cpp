#include "net/awake_clock.h"

#include <algorithm>

namespace klog::net {

AwakeClock::AwakeClock(Clock& clock, Duration step)
    : clock_{clock}, step_{step}, last_look_{clock.now()}, now_{last_look_}, timer_{clock} {
  keep_watch();
}

Instant AwakeClock::now() {
  const Instant look = clock_.now();
  now_ += std::min(look - std::exchange(last_look_, look), step_);
  return now_;
}

Duration AwakeClock::until(Instant deadline) { return std::max(deadline - now(), Duration{}); }

// Looks at the time on every multiple of the step, so that a longer gap can only be a stall, and so that several of
// these clocks share their wake-ups.
void AwakeClock::keep_watch() {
  now();
  timer_.at(last_look_ + step_ - last_look_.time_since_epoch() % step_, [this] { keep_watch(); });
}

}  // namespace klog::net
