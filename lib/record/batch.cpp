#include "record/batch.h"

#include "base/crc32c.h"

namespace klog::record {
namespace {

void set_attribute(Bytes& batch, std::uint16_t bit, bool on) {
  const std::uint16_t others = BatchView{batch.data()}.attributes() & static_cast<std::uint16_t>(~bit);
  store_big(batch.mutable_data() + at::attributes, static_cast<std::uint16_t>(on ? others | bit : others));
}

}  // namespace

bool BatchView::crc_ok() const { return crc32c(bytes().substr(at::attributes)) == crc(); }

void stamp_position(Bytes& batch, Offset base_offset, Epoch leader_epoch) {
  store_big(batch.mutable_data() + at::base_offset, base_offset);
  store_big(batch.mutable_data() + at::leader_epoch, leader_epoch);
}

void stamp_producer(Bytes& batch, const ProducerStamp& producer) {
  store_big(batch.mutable_data() + at::producer_id, producer.id);
  store_big(batch.mutable_data() + at::producer_epoch, producer.epoch);
  store_big(batch.mutable_data() + at::base_sequence, producer.base_sequence);
  set_attribute(batch, attribute::transactional, producer.transactional);
  seal(batch);
}

void stamp_log_append_time(Bytes& batch, Timestamp now) {
  store_big(batch.mutable_data() + at::max_timestamp, now);
  set_attribute(batch, attribute::log_append_time, true);
  seal(batch);
}

void seal(Bytes& batch) {
  store_big(batch.mutable_data() + at::length, static_cast<std::uint32_t>(batch.size() - at::leader_epoch));
  store_big(batch.mutable_data() + at::crc, crc32c(batch.view().substr(at::attributes)));
}

}  // namespace klog::record
