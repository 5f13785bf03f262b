#pragma once

#include <vector>

#include "log/inspection.h"
#include "log/producers.h"

namespace klog::log {

// What a log that starts afresh at some offset must be told of the records before it.
struct Prelude {
  std::optional<Offset> start;  // If the log starts earlier, in object storage.
  std::vector<Epochs::Start> epochs;
  Producers::Table producers;
};

// The offsets [base, end) of a closed segment, all committed and decided, with all that is known of them.
// It owns its inputs, so a worker can upload it.
struct Export {
  Offset base{}, end{};
  Inspection segment;                       // From its first batch, which may lie before `base`.
  std::vector<AbortedTransaction> aborted;  // All that overlap the offsets, wherever their markers are.
  Prelude prelude;                          // Of `end`.
};

}  // namespace klog::log
