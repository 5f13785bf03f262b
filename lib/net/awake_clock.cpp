#include "net/awake_clock.h"

#include <algorithm>

namespace klog::net {

AwakeClock::AwakeClock(Clock& clock, Duration step, Callback<> on_step)
    : clock_{clock},
      step_{step > 1s ? std::chrono::floor<std::chrono::seconds>(step) : step},
      last_look_{clock.now()},
      now_{last_look_},
      on_step_{std::move(on_step)},
      timer_{clock} {
  keep_watch();
}

Instant AwakeClock::now() {
  const Instant look = clock_.now();
  now_ += std::min(look - std::exchange(last_look_, look), step_);
  return now_;
}

Duration AwakeClock::until(Instant deadline) { return std::max(deadline - now(), Duration{}); }

// Looks at the time once a step, so that a longer gap can only be a stall.
void AwakeClock::keep_watch() {
  timer_.on_beat(step_, [this] {
    now();
    keep_watch();
    on_step_();
  });
}

}  // namespace klog::net
