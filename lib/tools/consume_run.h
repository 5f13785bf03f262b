// What `klog consume` does: reads some partitions, and prints the records that pass a filter.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "client/loop_thread.h"
#include "client/settings.h"
#include "text/offset_range.h"
#include "text/record_printer.h"
#include "tools/record_filter.h"

namespace klog::tools {

struct ConsumeJob {
  std::vector<std::string> topics;
  bool topics_are_patterns = false;
  std::vector<PartitionId> partitions;  // All, if empty.
  text::OffsetRange range;              // Without an end, the partitions are followed.
  RecordFilter filter;
  std::optional<std::int64_t> count;  // Stop when this many have been printed.
  std::optional<std::size_t> tail;    // Print only this many, the newest by timestamp, and stop.
  Duration idle_timeout = forever;    // Stop when no record has come for this long.
  text::RecordPrinter printer;
  std::function<Status(std::string_view)> write;
  std::function<void(std::string_view)> warn;
};

// Every record is written before the next wait. Interrupting the thread ends the run with `cancelled`.
Status run_consume(client::LoopThread& thread, const client::Settings& settings, ConsumeJob job);

}  // namespace klog::tools
