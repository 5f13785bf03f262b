#include "client/fetched_range.h"

#include <algorithm>

namespace klog::client {
namespace {

// Few enough that their views stay in the cache, and enough that handing them to another thread costs nothing.
constexpr std::size_t records_per_read = 2048;
constexpr std::size_t decompressed_bytes_per_read = 1 << 20;

}  // namespace

FetchedRange::FetchedRange(const protocol::FetchResponse::Partition& answer, Bytes records, Offset from,
                           std::optional<Offset> end, const Settings& settings)
    : records_{std::move(records)},
      check_crcs_{settings.check_crcs},
      position_{from},
      end_{from},
      log_end_{answer.high_watermark} {
  record::Batches batches{records_.view()};
  Offset previous_end{};
  for (const record::BatchView batch : batches) {
    // No CRC covers the base offset. A broker sends batches in order, and only from below the high watermark.
    // But Kafka notes that before it reads, so newer batches may follow, without a gap.
    const Offset base = batch.base_offset();
    ends_in_garbage_ = base < previous_end || (base >= answer.high_watermark && base > end_);
    if (ends_in_garbage_) break;
    previous_end = batch.end_offset();
    if (batch.end_offset() <= end_) continue;
    end_ = batch.end_offset();
    last_epoch_ = if_set(batch.leader_epoch());
  }
  ends_in_garbage_ |= batches.malformed();
  if (end && end_ >= *end) {
    end_ = *end;
    ends_in_garbage_ = false;
  }
  if (!settings.read_committed) return;
  log_end_ = if_set(answer.last_stable_offset).value_or(log_end_);
  if (answer.aborted_transactions) upcoming_aborts_ = *answer.aborted_transactions;
  std::ranges::sort(upcoming_aborts_, std::greater{}, &protocol::FetchResponse::AbortedTransaction::first_offset);
}

Status FetchedRange::read(Fetched& into) {
  const Offset start = position_;
  into.buffers.push_back(records_);
  into.records.reserve(std::min(records_per_read, static_cast<std::size_t>(end_ - position_)));
  std::size_t decompressed = 0;
  while (failure_ && !exhausted() && into.records.size() < records_per_read &&
         decompressed < decompressed_bytes_per_read) {
    if (!reader_) {
      failure_ = open_next_batch();
      continue;
    }
    if (!reader_->buffer().empty()) into.buffers.push_back(reader_->buffer());
    decompressed += reader_->buffer().size();
    failure_ = read_open_batch(into);
  }
  into.next = position_;
  into.log_end = std::max(log_end_, end_);
  return position_ == start ? failure_ : Status{};
}

// Opens the next batch if it has records for us, and else steps over it.
Status FetchedRange::open_next_batch() {
  const record::BatchView batch{records_.data() + next_batch_};
  next_batch_ += batch.size();
  if (batch.base_offset() >= end_) {
    position_ = end_;
    return {};
  }
  if (check_crcs_ && !batch.crc_ok()) {
    return fail(ErrorCode::corrupt_message, fmt::format("the batch at offset {} fails its CRC", batch.base_offset()));
  }
  batch_end_ = std::min(batch.end_offset(), end_);
  if (is_aborted(batch) || batch.is_control() || batch.record_count() == 0 || batch_end_ <= position_) {
    position_ = std::max(position_, batch_end_);
    return {};
  }
  auto reader = KLOG_TRY(record::RecordReader::open(batch));
  reader_.emplace(std::move(reader));
  return {};
}

Status FetchedRange::read_open_batch(Fetched& into) {
  record::Record record;
  while (reader_->next(record)) {
    if (record.offset < position_ || record.offset >= batch_end_) continue;
    into.records.push_back(record);
    position_ = record.offset + 1;
    if (into.records.size() == records_per_read) return {};
  }
  KLOG_TRY(reader_->status());
  reader_.reset();
  position_ = batch_end_;  // Compaction may have taken the last records.
  return {};
}

// A producer's transactional batches are aborted from the first offset that the broker names up to its next marker.
bool FetchedRange::is_aborted(record::BatchView batch) {
  while (!upcoming_aborts_.empty() && upcoming_aborts_.back().first_offset <= batch.last_offset()) {
    aborting_.insert(upcoming_aborts_.back().producer_id);
    upcoming_aborts_.pop_back();
  }
  if (batch.is_control()) {
    const std::optional<record::Marker> marker = record::read_marker(batch);
    if (marker && !marker->commit) aborting_.erase(batch.producer_id());
  }
  return batch.is_transactional() && aborting_.contains(batch.producer_id());
}

}  // namespace klog::client
