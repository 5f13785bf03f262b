#include "tools/index_check.h"

#include <algorithm>

namespace klog::tools {

const log::BatchInfo* IndexCheck::batch_holding(Offset offset) const {
  const auto found = std::ranges::upper_bound(batches_, offset, {}, &log::BatchInfo::end_offset);
  return found != batches_.end() && found->base_offset <= offset ? &*found : nullptr;
}

std::optional<std::string> IndexCheck::follow(std::string_view what, std::int64_t key) {
  const auto last = std::exchange(last_key_, key);
  if (key > last) return std::nullopt;
  return fmt::format("{} {} follows {}", what, key, *last);
}

std::optional<std::string> IndexCheck::problem_with(log::OffsetEntry entry) {
  const Offset offset = base_ + entry.relative_offset;
  const auto position = static_cast<std::uint64_t>(entry.position);
  if (!std::ranges::binary_search(batches_, position, {}, &log::BatchInfo::position)) {
    return fmt::format("no batch starts at position {}", entry.position);
  }
  const log::BatchInfo* const batch = batch_holding(offset);
  if (!batch || batch->position < position) {
    return fmt::format("offset {} is not in the log from position {} on", offset, position);
  }
  return follow("offset", raw(offset));
}

std::optional<std::string> IndexCheck::problem_with(log::TimeEntry entry) {
  const Offset offset = base_ + entry.relative_offset;
  const log::BatchInfo* const batch = batch_holding(offset);
  if (!batch) return fmt::format("offset {} is not in the log", offset);
  if (batch->max_timestamp != entry.timestamp) {
    return fmt::format("the batch of offset {} has timestamp {}, not {}", offset, batch->max_timestamp,
                       entry.timestamp);
  }
  return follow("timestamp", raw(entry.timestamp));
}

std::optional<std::string> IndexCheck::problem_with(log::AbortEntry entry) {
  const log::AbortedTransaction& aborted = entry.transaction;
  if (entry.version != 0) return fmt::format("the entry is of version {}", entry.version);
  // Compaction may have emptied the marker's batch.
  using Kind = log::BatchInfo::Kind;
  const log::BatchInfo* const batch = batch_holding(aborted.marker_offset);
  if (!batch || batch->producer != aborted.producer ||
      (batch->kind != Kind::abort && batch->kind != Kind::other_control)) {
    return fmt::format("producer {} has no abort marker at offset {}", aborted.producer, aborted.marker_offset);
  }
  return follow("offset", raw(aborted.marker_offset));
}

}  // namespace klog::tools
