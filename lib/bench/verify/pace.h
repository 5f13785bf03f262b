#pragma once

#include <algorithm>
#include <cstdint>

#include "base/time.h"

namespace klog::bench {

// When one producer's records are due. It falls at most a second behind, so a stall is not followed by a flood.
class Pace {
 public:
  Pace(Instant start, double per_second, std::uint64_t records)
      : next_{start}, interval_{static_cast<std::int64_t>(1e9 / per_second)}, left_{records} {}

  // Whether a record is due, which then counts as sent.
  bool take(Instant now) {
    if (left_ == 0 || next_ > now) return false;
    next_ = std::max(next_, now - 1s) + interval_;
    --left_;
    return true;
  }
  Instant next() const { return next_; }

  void stop() { left_ = 0; }
  bool ended() const { return left_ == 0; }

 private:
  Instant next_;
  Duration interval_;
  std::uint64_t left_;
};

}  // namespace klog::bench
