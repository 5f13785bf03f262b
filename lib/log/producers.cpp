#include "log/producers.h"

#include <algorithm>
#include <span>

namespace klog::log {

Producers::Producers(Table table) : table_{std::move(table)} {
  for (const auto& [id, producer] : table_) {
    if (producer.transaction_start) open_transactions_.insert(*producer.transaction_start);
  }
}

const Producers::Producer* Producers::find(ProducerId id) const {
  const auto found = table_.find(id);
  return found != table_.end() ? &found->second : nullptr;
}

Producers::Table Producers::below(Offset offset) const {
  Table earlier;
  for (auto [id, producer] : table_) {
    std::erase_if(producer.batches, [&](const Batch& batch) { return batch.base_offset >= offset; });
    producer.transaction_start.reset();
    if (producer.last_marker >= offset) {
      producer.last_marker = none_of<Offset>;
      producer.coordinator_epoch = none_of<Epoch>;
    }
    if (!producer.batches.empty() || if_set(producer.last_marker)) earlier.emplace(id, std::move(producer));
  }
  return earlier;
}

Result<const Producers::Batch*> Producers::check(record::BatchView batch) const {
  // A producer that we have forgotten may be at any sequence, and clients cope badly with being refused for it.
  const auto found = table_.find(batch.producer_id());
  if (found == table_.end()) return nullptr;
  const auto& [id, producer] = *found;

  if (batch.producer_epoch() < producer.epoch) {
    return fail(ErrorCode::invalid_producer_epoch, fmt::format("producer {} sent epoch {} but has reached epoch {}", id,
                                                               batch.producer_epoch(), producer.epoch));
  }
  // What a broker writes in a producer's name, its markers and its offsets, has no sequence.
  if (batch.base_sequence() < 0) return nullptr;
  std::int32_t expected = 0;
  if (batch.producer_epoch() == producer.epoch && !producer.batches.empty()) {
    for (const Batch& earlier : producer.batches) {
      if (earlier.base_sequence == batch.base_sequence() && earlier.count == batch.record_count()) return &earlier;
    }
    expected = record::sequence_after(producer.batches.back().base_sequence, producer.batches.back().count);
  }
  if (batch.base_sequence() != expected) {
    return fail(ErrorCode::out_of_order_sequence_number,
                fmt::format("producer {} sent sequence {} in epoch {}, and the next is {}", id, batch.base_sequence(),
                            batch.producer_epoch(), expected));
  }
  if (producer.transaction_start && !batch.is_transactional()) {
    return fail(ErrorCode::invalid_txn_state,
                fmt::format("producer {} has a transaction open, and sent a batch outside it", id));
  }
  return nullptr;
}

std::optional<Offset> Producers::apply(const BatchInfo& batch, Timestamp now) {
  using Kind = BatchInfo::Kind;
  if (raw(batch.producer) < 0) return std::nullopt;
  if (table_.size() - open_transactions_.size() >= max_producers && !table_.contains(batch.producer)) forget_oldest();
  Producer& producer = table_[batch.producer];
  producer.last_seen = now;
  if (batch.producer_epoch != producer.epoch) {
    producer.epoch = batch.producer_epoch;
    producer.batches.clear();
  }

  if (batch.kind == Kind::other_control) return std::nullopt;
  if (batch.kind == Kind::commit || batch.kind == Kind::abort) {
    producer.last_marker = batch.base_offset;
    producer.coordinator_epoch = batch.coordinator_epoch;
    if (producer.transaction_start) open_transactions_.erase(*producer.transaction_start);
    return std::exchange(producer.transaction_start, std::nullopt);
  }

  if (batch.kind == Kind::transactional && !producer.transaction_start) {
    producer.transaction_start = batch.base_offset;
    open_transactions_.insert(batch.base_offset);
  }
  if (producer.batches.size() >= batches_remembered) producer.batches.erase(producer.batches.begin());
  producer.batches.push_back({.base_sequence = batch.base_sequence,
                              .count = static_cast<std::int32_t>(batch.end_offset - batch.base_offset),
                              .base_offset = batch.base_offset,
                              .max_timestamp = batch.max_timestamp});
  return std::nullopt;
}

// By offset and not by time, which is the same for all that a restart has replayed.
void Producers::forget_oldest() {
  std::vector<std::pair<Offset, ProducerId>> idle;
  for (const auto& [id, producer] : table_) {
    const Offset last_batch = producer.batches.empty() ? none_of<Offset> : producer.batches.back().base_offset;
    if (!producer.transaction_start) idle.emplace_back(std::max(last_batch, producer.last_marker), id);
  }
  std::ranges::sort(idle);
  for (const auto& [offset, id] : std::span{idle}.first(idle.size() / 4)) table_.erase(id);
}

void Producers::expire(Timestamp horizon) {
  std::erase_if(
      table_, [&](const auto& entry) { return entry.second.last_seen <= horizon && !entry.second.transaction_start; });
}

}  // namespace klog::log
