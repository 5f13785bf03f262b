#pragma once

#include <algorithm>

#include "base/random.h"
#include "client/settings.h"

namespace klog::client {

// Pauses between attempts. They grow slowly, so that a client comes back at most a third later than its broker does.
class Backoff {
 public:
  // Partitions that failed together come back together, and so share a request.
  Duration next(const Settings& settings) {
    pause_ = std::min(pause_ + pause_ / 4, settings.retry_backoff_max);
    pause_ = std::max({pause_, settings.retry_backoff, Duration{1ms}});
    return pause_;
  }
  // Clients that failed together come back apart.
  Duration next(const Settings& settings, Random& random) { return next(settings) / 100 * random.between(80, 120); }
  void reset() { pause_ = {}; }

 private:
  Duration pause_{};
};

}  // namespace klog::client
