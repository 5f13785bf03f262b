#include "log/batch_info.h"

namespace klog::log {
namespace {

BatchInfo::Kind kind_of(record::BatchView batch) {
  using enum BatchInfo::Kind;
  if (!batch.is_control()) return batch.is_transactional() ? transactional : data;
  const auto marker = record::read_marker(batch);
  if (!marker) return other_control;
  return marker->commit ? commit : abort;
}

}  // namespace

BatchInfo BatchInfo::of(record::BatchView batch, std::uint64_t position) {
  return {.base_offset = batch.base_offset(),
          .end_offset = batch.end_offset(),
          .position = position,
          .max_timestamp = batch.max_timestamp(),
          .producer = batch.producer_id(),
          .leader_epoch = batch.leader_epoch(),
          .size = static_cast<std::uint32_t>(batch.size()),
          .base_sequence = batch.base_sequence(),
          .producer_epoch = batch.producer_epoch(),
          .kind = kind_of(batch)};
}

}  // namespace klog::log
