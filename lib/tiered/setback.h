#pragma once

#include <algorithm>

#include "runtime/clock.h"

namespace klog::tiered {

// Keeps work from a store that is failing, for a time that doubles with each failure in a row.
class Setback {
 public:
  explicit Setback(Clock& clock) : timer_{clock} {}

  bool is_resting() const { return timer_.pending(); }
  // Returns whether a rest began, so that failures which come together count once.
  bool rest(Callback<> then) {
    if (is_resting()) return false;
    pause_ = std::clamp<Duration>(2 * pause_, 250ms, 15s);
    timer_.after(pause_, std::move(then));
    return true;
  }
  void recover() { pause_ = {}; }

 private:
  Timer timer_;
  Duration pause_{};
};

}  // namespace klog::tiered
