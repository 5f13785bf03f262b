#pragma once

#include "base/result.h"
#include "log/types.h"
#include "record/batch.h"

namespace klog::log {

struct TimeQuery {
  Offset from{};
  Timestamp at_least{};
  bool wants_largest = false;  // Else the first that is late enough.

  bool may_match(const auto& header) const { return header.max_timestamp() >= at_least && header.end_offset() > from; }
};

// Of records with the same timestamp it gives the first.
Result<std::optional<TimedOffset>> search_batch(record::BatchView batch, TimeQuery query);

}  // namespace klog::log
