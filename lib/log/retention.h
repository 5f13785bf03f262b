#pragma once

#include "log/log.h"

namespace klog::log {

// Applies `retention.ms` and `retention.bytes` to a log, by raising its start offset over whole segments.
// Followers leave that to their leader. The start never passes the last stable offset.
// Threads: the loop only.
class Retention {
 public:
  explicit Retention(Log& log) : log_{log} {}

  void apply();

 private:
  Offset first_to_keep() const;
  bool has_expired(const Segment& segment) const;

  Log& log_;
};

}  // namespace klog::log
