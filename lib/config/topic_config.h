#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "base/ids.h"
#include "base/result.h"
#include "base/time.h"
#include "config/properties.h"

namespace klog::config {

enum class Compression : std::uint8_t { producer, uncompressed, gzip, snappy, lz4, zstd };

// How much of a log to keep.
struct Limits {
  Duration time{};  // `forever` means no limit.
  std::optional<std::int64_t> bytes;

  // Whether the oldest segment may go, when its records are no newer than `latest` and so many bytes come after it.
  bool let_go(Timestamp latest, std::uint64_t bytes_after, Timestamp now) const {
    return (time < forever && raw(latest) < raw(now) - to_millis(time)) ||
           (bytes && std::cmp_greater_equal(bytes_after, *bytes));
  }
};

// The settings of one topic that klog acts on. The *_settings.cpp files name and describe each.
struct TopicConfig {
  TopicConfig();  // Kafka's defaults.

  // These settings with a topic's own on top. An unknown name or a bad value is `invalid_config`, in words that name
  // what is allowed.
  Result<TopicConfig> with(const Properties& overrides) const;

  std::int64_t segment_bytes{};
  Duration segment_time{};
  std::int64_t index_interval_bytes{};
  std::int64_t max_message_bytes{};
  bool log_append_time{};
  Duration timestamp_before_max{};  // Here and below, `forever` means no limit.
  Duration timestamp_after_max{};
  Duration flush_time{};
  std::int64_t flush_messages{};
  std::int32_t min_insync_replicas{};
  bool unclean_leader_election{};
  Compression compression{};

  bool expires{};  // The policy `delete`.
  Duration retention_time{};
  std::optional<std::int64_t> retention_bytes;
  Limits retention() const { return {retention_time, retention_bytes}; }

  bool tiered{}, uploads_paused{}, may_forsake_tier{};
  static constexpr std::int64_t as_retention = -2;
  std::int64_t local_retention_millis{}, local_retention_bytes{};
  Limits local_retention() const;

  bool compacted{};
  Duration tombstone_retention{};
  double min_dirty_ratio{};
  Duration min_compaction_lag{}, max_compaction_lag{};

  bool operator==(const TopicConfig&) const = default;
};

}  // namespace klog::config
