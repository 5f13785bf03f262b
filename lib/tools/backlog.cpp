#include "tools/backlog.h"

#include <algorithm>
#include <map>

namespace klog::tools {
namespace {

// Dropping a partition from the assignment throws away what was fetched for the others, so it waits for this much
// waste.
constexpr std::size_t tolerated_waste = 4 << 20;

struct OpenCount {
  std::size_t place = 0;  // Among the stretches.
  Offset position{}, end{};
  std::size_t bytes = 0;
};

void assign_open_counts(client::BlockingConsumer& consumer, const std::map<TopicPartition, OpenCount>& open) {
  std::vector<client::Assignment> assignments;
  for (const auto& [partition, count] : open) assignments.push_back({partition, count.position, count.end});
  consumer.assign(std::move(assignments));
}

std::size_t weight_of(const client::Fetched& fetched) {
  constexpr std::size_t overhead = 8;  // About what a record takes beside its key and value.
  std::size_t bytes = 0;
  for (const record::Record& each : fetched.records) {
    bytes += overhead + (each.key ? each.key->size() : 0) + (each.value ? each.value->size() : 0);
  }
  return bytes;
}

}  // namespace

Result<std::vector<Backlog>> measure_backlogs(client::LoopThread& thread, client::Settings settings,
                                              std::span<const Stretch> stretches, CountingLimit limit) {
  std::vector<Backlog> backlogs(stretches.size());
  std::map<TopicPartition, OpenCount> open;
  for (std::size_t i = 0; i < stretches.size(); ++i) {
    if (stretches[i].start < stretches[i].end) open[stretches[i].partition] = {i, stretches[i].start, stretches[i].end};
  }
  if (open.empty()) return backlogs;

  settings.offset_reset = client::OffsetReset::earliest;
  settings.partition_fetch_bytes = std::clamp<std::size_t>(limit.bytes, 16 << 10, 1 << 20);
  settings.prefetch_bytes = tolerated_waste;
  client::BlockingConsumer consumer{thread, settings};
  assign_open_counts(consumer, open);
  for (std::size_t waste = 0; !open.empty() && !consumer.finished();) {
    const std::optional<client::Fetched> fetched = KLOG_TRY(consumer.poll(settings.timeout));
    if (!fetched && consumer.finished()) break;
    if (!fetched) return fail(ErrorCode::request_timed_out, "the records that are left could not be read in time");
    const auto found = open.find(fetched->partition);
    if (found == open.end()) {
      waste += weight_of(*fetched);
      if (waste > tolerated_waste) {
        assign_open_counts(consumer, open);
        waste = 0;
      }
      continue;
    }
    OpenCount& count = found->second;
    Backlog& backlog = backlogs[count.place];
    if (backlog.records == 0 && !fetched->records.empty()) backlog.oldest = if_set(fetched->records.front().timestamp);
    backlog.records += std::ssize(fetched->records);
    count.bytes += weight_of(*fetched);
    count.position = fetched->next;
    if (count.position < count.end) {
      if (backlog.records <= limit.records || count.bytes <= limit.bytes) continue;
      backlog.records += count.end - count.position;
      backlog.exact = false;
    }
    open.erase(found);
  }
  return backlogs;
}

}  // namespace klog::tools
