// How many records a consumer has yet to get. Subtracting offsets does not tell: markers, aborted records, and what
// compaction has removed all take offsets. So the records are read and counted.
#pragma once

#include <span>
#include <vector>

#include "tools/read_plan.h"

namespace klog::tools {

struct Backlog {
  std::int64_t records = 0;
  bool exact = true;  // Otherwise counting stopped early, and each offset from there on counts as a record.
  std::optional<Timestamp> oldest;  // Of the first record.
};

// When to stop counting a partition: once it has shown more than both.
struct CountingLimit {
  std::int64_t records = 0;
  std::size_t bytes = 0;
};

// One for each stretch. No partition may come twice.
Result<std::vector<Backlog>> measure_backlogs(client::LoopThread& thread, client::Settings settings,
                                              std::span<const Stretch> stretches, CountingLimit limit);

}  // namespace klog::tools
