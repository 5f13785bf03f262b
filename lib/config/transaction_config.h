#pragma once

#include <cstdint>

#include "base/time.h"

namespace klog::config {

// A broker's settings for transactions. transaction_settings.cpp names and describes each.
struct TransactionConfig {
  TransactionConfig();  // Kafka's defaults.

  Duration max_timeout{};
  Duration id_expiry{};
  std::int32_t max_ids{};
  bool verify_partitions{};

  // The topic that holds them.
  std::int32_t topic_partitions{};
  std::int16_t topic_replicas{};
  std::int32_t topic_min_insync_replicas{};
  std::int64_t topic_segment_bytes{};
};

}  // namespace klog::config
