#pragma once

#include <cstdint>
#include <string>

#include "base/time.h"

namespace klog::config {

// A broker's settings for consumer groups. group_settings.cpp names and describes each.
struct GroupConfig {
  GroupConfig();  // Kafka's defaults.

  // Offsets, and the topic that holds them.
  std::int32_t topic_partitions{};
  std::int16_t topic_replicas{};
  std::int64_t topic_segment_bytes{};
  Duration commit_timeout{};
  Duration offsets_retention{};
  Duration offsets_check_interval{};
  std::int32_t max_metadata_bytes{};

  std::int32_t max_groups{};

  // The classic protocol.
  Duration min_session_timeout{}, max_session_timeout{};
  Duration initial_rebalance_delay{};
  std::int32_t max_size{};

  // KIP-848.
  Duration consumer_session_timeout{}, consumer_min_session_timeout{}, consumer_max_session_timeout{};
  Duration consumer_heartbeat_interval{}, consumer_min_heartbeat_interval{}, consumer_max_heartbeat_interval{};
  std::int32_t consumer_max_size{};
  std::string consumer_assignors;  // Separated by commas.
};

}  // namespace klog::config
