#include "log/time_scan.h"

#include "record/record.h"

namespace klog::log {

Result<std::optional<TimedOffset>> search_batch(record::BatchView batch, TimeQuery query) {
  std::optional<TimedOffset> best;
  auto reader = KLOG_TRY(record::RecordReader::open(batch));
  for (record::Record record; reader.next(record);) {
    if (record.offset < query.from || record.timestamp < query.at_least) continue;
    if (!best || record.timestamp > best->timestamp) best = {record.offset, record.timestamp, batch.leader_epoch()};
    if (!query.wants_largest) return best;
  }
  KLOG_TRY(reader.status());
  return best;
}

}  // namespace klog::log
