#include "log/batch_info.h"

namespace klog::log {
namespace {

BatchInfo::Kind kind_of(record::BatchView batch, const std::optional<record::Marker>& marker) {
  using enum BatchInfo::Kind;
  if (!batch.is_control()) return batch.is_transactional() ? transactional : data;
  if (!marker) return other_control;
  return marker->commit ? commit : abort;
}

}  // namespace

BatchInfo BatchInfo::of(record::BatchView batch, std::uint64_t position) {
  const auto marker = batch.is_control() ? record::read_marker(batch) : std::nullopt;
  return {.base_offset = batch.base_offset(),
          .end_offset = batch.end_offset(),
          .position = position,
          .max_timestamp = batch.max_timestamp(),
          .producer = batch.producer_id(),
          .leader_epoch = batch.leader_epoch(),
          .size = static_cast<std::uint32_t>(batch.size()),
          .crc = batch.crc(),
          .base_sequence = batch.base_sequence(),
          .coordinator_epoch = marker ? Epoch{marker->coordinator_epoch} : none_of<Epoch>,
          .producer_epoch = batch.producer_epoch(),
          .kind = kind_of(batch, marker)};
}

}  // namespace klog::log
