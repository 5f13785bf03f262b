// Where the compaction of one log stands. docs/cleaning.md has the rules.
#pragma once

#include <algorithm>
#include <optional>

#include "base/callback.h"
#include "base/ids.h"
#include "base/result.h"
#include "base/time.h"

namespace klog::log {

// What the last whole pass of the cleaner left.
struct Cleaned {
  Offset end{};  // Below it, each key has one record and no data belongs to a transaction.
  // The batch whose tombstones or marker are the next to expire.
  Timestamp horizon = none_of<Timestamp>;
  Offset horizon_offset{};

  bool operator==(const Cleaned&) const = default;
  static void fields(auto& self, auto& visit) {
    visit("end", self.end);
    visit("horizon", self.horizon);
    visit("horizon_offset", self.horizon_offset);
  }
};

// What a log, its partition and the Cleaner tell each other.
struct Cleaning {
  // Compact all below `end` now, whatever the dirty ratio.
  struct Order {
    Offset end{};
    Callback<Status> done;
  };

  // Tombstones and markers may go below this.
  Offset removable_below() const { return std::min(cleaned_everywhere, cleaned.end); }

  Cleaned cleaned;
  Offset durable_end{};  // `cleaned.end` as a power cut would leave it.

  // Replication sets these three.
  bool follows = false;         // Then its start offset is the leader's to decide.
  Offset cleaned_everywhere{};  // Every replica, live or not, has compacted this far.
  Offset cleaned_by_leader{};   // A follower keeps up with it, or it would hold back the leader's tombstones.

  std::optional<Order> order;
  Instant rest_until;  // After a failure.
};

}  // namespace klog::log
