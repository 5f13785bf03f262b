// The settings of retention and compaction.
#include "config/tables.h"

namespace klog::config {
namespace {

void set_cleanup_policy(TopicConfig& config, const Value& policies) {
  config.compacted = (policies.number & 1) != 0;
  config.expires = (policies.number & 2) != 0;
}
void set_retention_time(TopicConfig& config, const Value& millis) {
  config.retention_time = millis.number < 0 ? forever : from_millis(millis.number);
}
void set_retention_bytes(TopicConfig& config, const Value& bytes) {
  config.retention_bytes = bytes.number < 0 ? std::nullopt : std::optional{bytes.number};
}

using enum Type;

constexpr Setting cleaning_table[] = {
    {.name = "log.cleanup.policy",
     .topic_name = "cleanup.policy",
     .type = list,
     .default_value = "delete",
     .choices = "compact,delete",
     .target = set_cleanup_policy,
     .description =
         "With delete, old segments go. With compact, the last record of each key stays, and records need keys."},
    {.name = "log.retention.ms",
     .topic_name = "retention.ms",
     .default_value = "604800000",
     .min = -1,
     .target = set_retention_time,
     .description = "A segment is deleted when its latest record is this old; -1 means never."},
    {.name = "log.retention.bytes",
     .topic_name = "retention.bytes",
     .default_value = "-1",
     .min = -1,
     .target = set_retention_bytes,
     .description = "A partition's oldest segment is deleted if this much remains without it; -1 means never."},
    {.name = "log.retention.check.interval.ms",
     .default_value = "300000",
     .min = 1,
     .target = into<&BrokerConfig::retention_check_interval>,
     .description = "How often retention is applied, while a log grows or is about to expire."},
    {.name = "log.cleaner.delete.retention.ms",
     .topic_name = "delete.retention.ms",
     .default_value = "86400000",
     .target = into<&TopicConfig::tombstone_retention>,
     .description = "How long a tombstone stays, at least, after it is first compacted."},
    {.name = "log.cleaner.min.cleanable.ratio",
     .topic_name = "min.cleanable.dirty.ratio",
     .type = real,
     .default_value = "0.5",
     .max = 1,
     .target = into<&TopicConfig::min_dirty_ratio>,
     .description = "A log is compacted when this share of it has not been."},
    {.name = "log.cleaner.min.compaction.lag.ms",
     .topic_name = "min.compaction.lag.ms",
     .default_value = "0",
     .target = into<&TopicConfig::min_compaction_lag>,
     .description = "Records younger than this are not compacted."},
    {.name = "log.cleaner.max.compaction.lag.ms",
     .topic_name = "max.compaction.lag.ms",
     .default_value = never,
     .min = 1,
     .target = into<&TopicConfig::max_compaction_lag>,
     .description = "Records older than this are compacted, whatever the dirty ratio."},
    {.name = "log.cleaner.backoff.ms",
     .default_value = "15000",
     .target = into<&BrokerConfig::cleaner_backoff>,
     .description = "How long the cleaner rests when no log needs it."},
    {.name = "log.cleaner.dedupe.buffer.size",
     .default_value = "134217728",
     .min = 1024,
     .target = into<&BrokerConfig::cleaner_buffer_bytes>,
     .description = "The most memory that the cleaner uses for keys."},
    {.name = "log.scrub.interval.ms",
     .default_value = "86400000",
     .min = 1,
     .target = into<&BrokerConfig::scrub_interval>,
     .description =
         "klog's own. The rest between two checks of all segments, the first within 10 s, and of the metadata log."},
    {.name = "log.scrub.bytes.per.second",
     .default_value = "8388608",
     .target = into<&BrokerConfig::scrub_bytes_per_second>,
     .description = "klog's own. How fast that check reads; 0 turns it off."},
    {.name = "log.disk.min.free.bytes",
     .default_value = "268435456",
     .target = into<&BrokerConfig::min_free_bytes>,
     .description = "klog's own. Records are refused while less is free, or less than a tenth of a small file system."},
};

}  // namespace

std::span<const Setting> cleaning_settings() { return cleaning_table; }

}  // namespace klog::config
