// What `klog consume` does: reads some partitions, and prints the records that pass a filter or runs a command for
// each.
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
#include "tools/read_meter.h"
#include "tools/record_filter.h"

namespace klog::tools {

// What `Settings::group_id` is for.
enum class GroupUse : std::uint8_t { none, start_there, join };
// When a member commits a record, compared with giving it out.
enum class Commit : std::uint8_t { after, before, never };

struct ConsumeJob {
  std::vector<std::string> topics;
  bool topics_are_patterns = false;
  std::vector<PartitionId> partitions;  // All, if empty.
  bool only_keys_partition = false;     // Of each topic, read the one that the filter's key is bound to.
  text::OffsetRange range;              // Without an end, the partitions are followed.
  RecordFilter filter;
  std::optional<std::int64_t> count;  // Stop when this many have been printed.
  std::optional<std::size_t> tail;    // Print only this many, the newest by timestamp, and stop.
  Duration idle_timeout = forever;    // Stop when no record has come for this long.
  GroupUse group = GroupUse::none;    // With one, `Settings::offset_reset` takes the place of the range's start.
  Commit commit = Commit::after;
  std::optional<std::string> command;  // Runs for each record, in place of printing.
  std::size_t workers = 1;
  text::RecordPrinter printer;
  std::function<Status(std::string_view)> write;
  std::function<void(std::string_view)> warn;
  std::function<void(std::string_view)> inform;
  ReadMeter* meter = nullptr;  // If anyone watches.
};

// Every record is written before the next wait. Interrupting the thread ends the run with `cancelled`, once the
// commands that run have ended and a member has committed and left.
Status run_consume(client::LoopThread& thread, const client::Settings& settings, ConsumeJob job);

}  // namespace klog::tools
