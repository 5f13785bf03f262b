#pragma once

#include <cstdint>
#include <optional>

#include "record/record.h"

namespace klog::log {

// What a log derives its indexes and producer state from, for one batch.
struct BatchInfo {
  enum class Kind : std::uint8_t { data, transactional, commit, abort, other_control };

  // The header is enough, except of a control batch.
  static BatchInfo of(record::BatchView batch, std::uint64_t position);

  Offset base_offset{}, end_offset{};
  std::uint64_t position = 0;  // In its segment.
  Timestamp max_timestamp{};
  ProducerId producer{};
  Epoch leader_epoch{};
  std::uint32_t size = 0;
  std::uint32_t crc = 0;
  std::int32_t base_sequence = 0;
  Epoch coordinator_epoch = none_of<Epoch>;  // Of a marker.
  ProducerEpoch producer_epoch{};
  Kind kind = Kind::data;
};

}  // namespace klog::log
