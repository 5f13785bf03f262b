#pragma once

#include <cstdint>
#include <optional>

#include "base/result.h"
#include "base/time.h"
#include "config/properties.h"

namespace klog::config {

enum class Compression : std::uint8_t { producer, uncompressed, gzip, snappy, lz4, zstd };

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

  bool compacted{};
  Duration tombstone_retention{};
  double min_dirty_ratio{};
  Duration min_compaction_lag{}, max_compaction_lag{};

  bool operator==(const TopicConfig&) const = default;
};

}  // namespace klog::config
