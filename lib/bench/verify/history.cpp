#include "bench/verify/history.h"

#include <algorithm>

namespace klog::bench {

client::OutgoingRecord History::next_record(std::size_t producer) {
  const RecordId id = checker_.send(producer);
  return {.value = stamper_.value_of(id), .partition = checker_.partition_of(id), .token = id.serial};
}

void History::delivered(std::size_t producer, const client::Delivery& delivery) {
  if (delivery.error) failed(*delivery.error);
  if (delivery.error && !delivery.outcome_unknown) {
    for (const std::uint64_t serial : delivery.tokens) checker_.refuse({producer, serial});
  }
  if (delivery.error) return;
  meter_.add(delivery.tokens.size());
  std::optional<Offset> offset = delivery.base_offset;
  for (const std::uint64_t serial : delivery.tokens) {
    checker_.acknowledge({producer, serial}, offset);
    if (offset) offset = *offset + 1;
  }
}

void History::consumed(const client::Fetched& fetched) {
  if (!checker_.covers(fetched.partition.partition)) return;
  for (const record::Record& record : fetched.records)
    checker_.consume(fetched.partition.partition, record.offset, stamper_.identify(record.value));
  Offset& position = group_positions_[fetched.partition];
  position = std::max(position, fetched.next);
}

void History::reread(const client::Fetched& fetched) {
  for (const record::Record& record : fetched.records)
    checker_.reread(fetched.partition.partition, record.offset, stamper_.identify(record.value));
}

void History::failed(const Error& error) {
  if (error.code != ErrorCode::cancelled) last_error_ = error;
}

void History::failed_to_read(const Error& error) {
  if (error.code == ErrorCode::corrupt_message) checker_.meet_damage(error.cause);
  failed(error);
}

}  // namespace klog::bench
