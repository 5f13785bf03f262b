#pragma once

#include <functional>

#include "log/time_scan.h"
#include "tiered/remote_read.h"

namespace klog::tiered {

// Looks through the remote records from an offset on, for the first at or after a time, or for the first with the
// largest timestamp among those. The indexes lead it to the one or two chunks that it has to download.
// Threads: the loop only.
class TimeSearch {
 public:
  using Found = Result<std::optional<log::TimedOffset>>;
  using Query = log::TimeQuery;
  struct Parts {
    Workers& workers;
    Downloads& downloads;
    const Lifetime& lifetime;                          // Of the two above.
    std::function<std::optional<RemoteLog>()> locate;  // Nothing once this broker does not lead the partition.
  };

  // `done` may run inside the call.
  static void start(Parts parts, Query query, Callback<Found> done);

  TimeSearch(Parts parts, Query query, Callback<Found> done)
      : parts_{std::move(parts)}, query_{query}, done_{std::move(done)} {}

 private:
  using Self = std::shared_ptr<TimeSearch>;

  static void resume(const Self& self);
  // Returns whether it waits for something.
  Result<bool> step(const Self& self);
  void scan(const Self& self, Bytes chunk, Offset end);

  Parts parts_;
  Query query_;  // What remains to be searched.
  Callback<Found> done_;
  std::optional<log::TimedOffset> best_;
};

}  // namespace klog::tiered
