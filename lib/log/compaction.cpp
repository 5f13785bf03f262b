#include "log/compaction.h"

#include <algorithm>
#include <utility>

#include "log/scanner.h"
#include "record/builder.h"

namespace klog::log {
namespace {

constexpr std::size_t output_buffer_size = 1 << 20;

// As in Kafka, it takes the place of the base timestamp.
std::optional<Timestamp> delete_horizon(record::BatchView batch) {
  if ((batch.attributes() & record::attribute::delete_horizon) == 0) return std::nullopt;
  return batch.base_timestamp();
}

Bytes bare_header(record::BatchView batch) { return record::BatchRewriter{batch, std::nullopt}.finish(); }

Status for_each_batch(const Compaction::Source& source, auto visit) {
  Scanner scanner{*source.file, source.path, 0, source.size, Scanner::bulk_window};
  while (true) {
    const auto header = KLOG_TRY(scanner.next());
    if (!header) return {};
    const record::BatchView batch = KLOG_TRY(scanner.verified());
    KLOG_TRY(visit(batch));
  }
}

}  // namespace

Compaction::Compaction(Terms terms, std::shared_ptr<File> scratch)
    : terms_{std::move(terms)}, scratch_{std::move(scratch)}, sieve_{*scratch_, terms_.max_bytes, terms_.seed} {
  for (const AbortedTransaction& each : std::exchange(terms_.aborted, {})) {
    aborted_.emplace(std::pair{each.producer, each.marker_offset}, each);
  }
}

Status Compaction::check_cancelled() const { return cancelled_ ? fail(ErrorCode::cancelled) : Status{}; }

// The aborted transaction that the batch belongs to or ends, or null.
const AbortedTransaction* Compaction::aborted_around(record::BatchView batch) const {
  if (!batch.is_transactional()) return nullptr;
  const auto found = aborted_.lower_bound({batch.producer_id(), batch.base_offset()});
  if (found == aborted_.end()) return nullptr;
  const AbortedTransaction& next = found->second;
  return next.producer == batch.producer_id() && next.first_offset <= batch.base_offset() ? &next : nullptr;
}

// Neither a marker's key nor that of an aborted record supersedes anything.
Status Compaction::scan(const Source& source) {
  first_positions_[source.base] = sieve_.count();
  return for_each_batch(source, [this](record::BatchView batch) -> Status {
    KLOG_TRY(check_cancelled());
    if (batch.is_control() || aborted_around(batch)) return {};
    auto reader = KLOG_TRY(record::RecordReader::open(batch));
    for (record::Record record; reader.next(record);) {
      if (record.key) KLOG_TRY(sieve_.add(*record.key));
    }
    return reader.status();
  });
}

Status Compaction::sift() {
  while (true) {
    KLOG_TRY(check_cancelled());
    const bool more = KLOG_TRY(sieve_.sift());
    if (!more) return {};
  }
}

Status Compaction::rewrite(const Source& source, Output& output) {
  position_ = first_positions_.at(source.base);
  return for_each_batch(source, [&](record::BatchView original) -> Status {
    KLOG_TRY(check_cancelled());
    const std::optional<Bytes> rest =
        KLOG_TRY(original.is_control() ? filter_control(original) : filter_data(original));
    const record::BatchView batch = rest ? record::BatchView{rest->data()} : original;
    output.differs |= rest.has_value() || !output.dropped_last.empty();
    output.dropped_last = {};
    if (batch.record_count() == 0 && !is_landmark(batch)) {
      output.dropped_last = Bytes::copy_of(batch.bytes());
      return {};
    }
    if (batch.is_control() && batch.record_count() > 0) {
      const AbortedTransaction* const ended = aborted_around(batch);
      if (ended && ended->marker_offset == batch.last_offset()) output.aborted.push_back(*ended);
    }
    return put(batch, output);
  });
}

Status Compaction::finish(Output& output) {
  if (!output.dropped_last.empty()) KLOG_TRY(put(record::BatchView{output.dropped_last.data()}, output));
  KLOG_TRY(output.file->append(std::exchange(output.unwritten, {})));
  return output.file->sync();
}

bool Compaction::has_expired(record::BatchView batch) const {
  const std::optional<Timestamp> horizon = delete_horizon(batch);
  return horizon && *horizon <= terms_.now && batch.end_offset() <= terms_.removable_below;
}

// For a batch whose tombstones or marker stay this time. The first pass that meets it sets its horizon.
Timestamp Compaction::renew_horizon(record::BatchView batch) {
  const Timestamp horizon =
      delete_horizon(batch).value_or(Timestamp{raw(terms_.now) + to_millis(terms_.tombstone_retention)});
  if (!if_set(next_horizon_) || horizon < next_horizon_) {
    next_horizon_ = horizon;
    next_horizon_offset_ = batch.last_offset();
  }
  return horizon;
}

// Committed data loses its transactional flag, so that nothing that a pass has covered depends on a marker.
// A record without a key, from before the topic was compacted, stays.
Result<std::optional<Bytes>> Compaction::filter_data(record::BatchView batch) {
  if (aborted_around(batch)) return bare_header(batch);
  const auto records = KLOG_TRY(record::RecordReader::open(batch));
  const bool expired = has_expired(batch);
  bool has_tombstone = false, loses_any = false;
  stays_.clear();
  record::Record record;
  for (auto reader = records; reader.next(record);) {
    const bool is_tombstone = record.key && !record.value;
    bool superseded = false;
    if (record.key) superseded = KLOG_TRY(sieve_.is_superseded(position_++));
    const bool stays = !superseded && !(is_tombstone && expired);
    stays_.push_back(stays);
    has_tombstone |= stays && is_tombstone;
    loses_any |= !stays;
  }

  const auto horizon = has_tombstone ? std::optional{renew_horizon(batch)} : std::nullopt;
  if (!loses_any && horizon == delete_horizon(batch) && !batch.is_transactional()) return std::nullopt;
  record::BatchRewriter rewriter{batch, horizon};
  auto reader = records;
  for (std::size_t index = 0; reader.next(record); ++index) {
    if (stays_[index]) rewriter.keep(record);
  }
  return rewriter.finish();
}

Result<std::optional<Bytes>> Compaction::filter_control(record::BatchView batch) {
  if (!record::read_marker(batch)) return std::nullopt;
  if (has_expired(batch)) return bare_header(batch);
  const Timestamp horizon = renew_horizon(batch);
  if (delete_horizon(batch)) return std::nullopt;
  record::BatchRewriter rewriter{batch, horizon};
  auto reader = KLOG_TRY(record::RecordReader::open(batch));
  for (record::Record record; reader.next(record);) rewriter.keep(record);
  return rewriter.finish();
}

bool Compaction::is_landmark(record::BatchView batch) const {
  if (terms_.landmarks.contains(batch.base_offset())) return true;
  const auto fenced = terms_.fenced_by_marker.find(batch.producer_id());
  return fenced != terms_.fenced_by_marker.end() && fenced->second == batch.producer_epoch();
}

Status Compaction::put(record::BatchView batch, Output& output) const {
  Indexer& indexer = output.index.indexer;
  indexer.add(BatchInfo::of(batch, static_cast<std::uint64_t>(indexer.size)), output.base, terms_.index_interval,
              output.index.entries);
  output.unwritten += batch.bytes();
  if (output.unwritten.size() < output_buffer_size) return {};
  KLOG_TRY(output.file->append(output.unwritten));
  output.unwritten.clear();
  return {};
}

}  // namespace klog::log
