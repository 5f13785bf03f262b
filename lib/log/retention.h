#pragma once

#include "log/log.h"

namespace klog::log {

// Applies `retention.ms` and `retention.bytes` to a log, by raising its start offset over whole segments.
// Followers leave that to their leader. The start never passes the last stable offset.
// Every replica also applies the `local.` limits, to segments that are in object storage, which leaves its start.
// Threads: the loop only.
class Retention {
 public:
  // While no log grows and none is about to expire, they are looked at this rarely, by the wall clock.
  static constexpr Duration rest_of_idle_logs = 5min;

  explicit Retention(Log& log) : log_{log} {}

  void apply();
  // Only what tiering asks for: the local limits, and a start that is no lower than the tier's.
  void evict();

 private:
  Offset first_to_keep(const config::Limits& limits, Offset from, Offset bound) const;
  bool has_work_soon() const;

  Log& log_;
};

}  // namespace klog::log
