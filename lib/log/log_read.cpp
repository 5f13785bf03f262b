// Reading a log by offset.
#include <algorithm>

#include "log/inspection.h"
#include "log/log.h"
#include "log/scanner.h"
#include "log/segment.h"

namespace klog::log {
namespace {

// Gathers one segment's batches into as few parts of a Payload as possible.
class Gatherer {
 public:
  explicit Gatherer(Payload& out) : out_{out} {}

  std::size_t size() const { return out_.size() + length_; }
  bool accepts(const Segment* segment) const { return !segment_ || segment_ == segment; }

  // Uncommitted bytes without a Seal must be copied: they might be overwritten before sendfile is done with them.
  Status add(Segment& segment, std::uint64_t position, std::size_t length, bool as_region) {
    if (as_region != as_region_) KLOG_TRY(finish());
    if (length_ == 0) position_ = position;
    if (size() == 0) from_file = {&segment, position};
    from_file.stop = position + length;
    length_ += length;
    segment_ = &segment;
    as_region_ = as_region;
    return {};
  }
  Status add(Segment& segment, const Bytes& bytes) {
    KLOG_TRY(finish());
    segment_ = &segment;
    out_.append(bytes);
    return {};
  }

  Status finish() {
    if (length_ == 0) return {};
    auto file = KLOG_TRY(segment_->file());
    const std::size_t length = std::exchange(length_, 0);
    if (as_region_) {
      out_.append(FileRegion{.file = std::move(file), .position = position_, .length = length});
    } else {
      Bytes copy = KLOG_TRY(file->read_exactly(position_, length));
      out_.append(std::move(copy));
    }
    return {};
  }

  // Set if it starts with bytes from the file. What follows some that are still in memory is as fresh as they are.
  struct {
    Segment* segment = nullptr;
    std::uint64_t position = 0, stop = 0;
  } from_file;

 private:
  Payload& out_;
  Segment* segment_ = nullptr;
  std::uint64_t position_ = 0;
  std::size_t length_ = 0;
  bool as_region_ = true;
};

Status gather_tail(const Tail& tail, const ReadRequest& request, Offset limit, Gatherer& gatherer, Read& read,
                   Offset high_watermark) {
  for (const auto& [batch, segment, bytes] : tail.from(read.next)) {
    if (batch.end_offset > limit) break;
    const bool fits =
        gatherer.size() + batch.size <= request.max_bytes || (request.at_least_one && gatherer.size() == 0);
    read.more = !fits || !gatherer.accepts(segment);
    if (read.more) break;
    const bool committed = batch.end_offset <= high_watermark,
               sealed = !committed && bytes.empty() && request.takes_seals;
    if (sealed) read.seals.push_back({batch.base_offset, batch.leader_epoch, batch.crc});
    KLOG_TRY(bytes.empty() ? gatherer.add(*segment, batch.position, batch.size, committed || sealed)
                           : gatherer.add(*segment, bytes));
    read.next = batch.end_offset;
  }
  return {};
}

}  // namespace

Result<Read> Log::read(const ReadRequest& request, Callback<> on_ready) {
  const Offset lowest = request.up_to == UpTo::end ? first_held_offset() : local_start_offset();
  if (request.from < lowest || request.from > end_offset()) {
    return fail(ErrorCode::offset_out_of_range, fmt::format("{} holds offsets {} to {}, and not {}", name_,
                                                            local_start_offset(), end_offset(), request.from));
  }
  const Offset limit = request.up_to == UpTo::end           ? end_offset()
                       : request.up_to == UpTo::last_stable ? last_stable_
                                                            : high_watermark_;
  if (request.from >= limit) return Read{.next = request.from};
  if (request.max_bytes == 0 && !request.at_least_one) return Read{.next = request.from, .more = true};
  Result<Read> read = read_below(limit, request, std::move(on_ready), true);
  if (!read) suspect(read.error());
  return read;
}

Result<Read> Log::read_below(Offset limit, const ReadRequest& request, Callback<> on_ready, bool inspects) {
  Read read{.next = request.from};
  Gatherer gatherer{read.batches};
  const WarmRun* warm_run = nullptr;
  if (request.from < tail_.start()) {
    const std::size_t number = segment_number(request.from);
    Segment& segment = *segments_[number];
    if (segment.load_failure) return fail(*std::exchange(segment.load_failure, std::nullopt));
    const auto offsets = segment.index().offsets_from(request.from);
    if (!offsets) {
      load_index(segment, std::move(on_ready));
      read.pending = true;
      return read;
    }
    const std::uint64_t floor = floor_position(*offsets, request.from - segment.base());
    if (inspects && is_at_rest(segment, floor) && (warm_run = take_warm_run(request.from)) == nullptr) {
      warm(request, std::move(on_ready));
      read.pending = true;
      return read;
    }
    const Offset settled_end = number + 1 < segments_.size() ? segments_[number + 1]->base() : tail_.settled_end();
    const Segment::Run run = KLOG_TRY(segment.locate(*offsets, request, limit, settled_end));
    KLOG_TRY(gatherer.add(segment, run.position, run.length, run.end_offset <= high_watermark_));
    read.next = run.end_offset;
    const bool at_segment_end = run.position + run.length == segment.size();
    read.more = run.limited_by_size || (at_segment_end && read.next < limit);
  }
  if (read.next >= tail_.start() && !read.more) {
    KLOG_TRY(gather_tail(tail_, request, limit, gatherer, read, high_watermark_));
  }
  KLOG_TRY(gatherer.finish());

  const auto [segment, position, stop] = gatherer.from_file;
  const bool is_vouched_for = warm_run && warm_run->position == position && stop <= warm_run->sound_until;
  if (inspects && segment != nullptr && !is_vouched_for && is_at_rest(*segment, position)) {
    Inspection inspection = KLOG_TRY(plan_inspection(*segment, position, request.from, stop));
    if (const Status sound = inspection.run(); !sound) {
      if (inspection.next == request.from) return fail(sound.error());
      suspect(sound.error());
      return read_below(inspection.next, request, nullptr, false);
    }
  }

  if (request.up_to == UpTo::last_stable && read.next > request.from)
    read.aborted = aborted_between(request.from, read.next);
  return read;
}

Result<Inspection> Log::plan_inspection(Segment& segment, std::uint64_t position, Offset next, std::uint64_t stop) {
  const SegmentIndex& index = segment.index();
  const bool is_indexed = stop < index.covered() || index.covered() == segment.size();
  auto file = KLOG_TRY(segment.file());
  return Inspection{.file = std::move(file),
                    .path = segment.path(),
                    .base = segment.base(),
                    .end = segment_end(segment_number(segment.base())),
                    .size = segment.size(),
                    .gapless = is_indexed && if_set(index.summary().indexer.gapless_end),
                    .epochs = epochs_,
                    .position = position,
                    .next = next,
                    .stop = stop};
}

Result<Inspection> Log::plan_settled_inspection(Segment& segment, std::uint64_t position, Offset next,
                                                std::uint64_t stop) {
  Inspection inspection = KLOG_TRY(plan_inspection(segment, position, next, stop));
  if (inspection.size != segment.index().covered()) inspection.end = tail_.settled_end();
  inspection.size = segment.index().covered();
  inspection.gapless = if_set(segment.index().summary().indexer.gapless_end).has_value();
  return inspection;
}

void Log::check_epochs(Epoch latest) {
  if (epochs_.last() <= latest) return;
  suspect({.code = ErrorCode::corrupt_message,
           .cause = fmt::format("{} is damaged: its last batch is of epoch {}, and the partition has only reached {}",
                                active().path(), *epochs_.last(), latest)});
}

void Log::suspect(const Error& error) {
  if (error.code == ErrorCode::corrupt_message)
    context_.note_damage({topic_id_, name_.partition}, {name_, error, high_watermark_});
}

// A transaction is listed in the segment of its marker, which may be far after its records.
std::vector<AbortedTransaction> Log::aborted_between(Offset from, Offset end) const {
  std::vector<AbortedTransaction> found;
  bool all_decided = false;
  for (std::size_t number = segment_number(from); number < segments_.size() && !all_decided; ++number) {
    const Entries<AbortEntry> aborts = segments_[number]->index().aborts();
    std::size_t next = aborts.count_while([&](AbortEntry entry) { return entry.transaction.marker_offset < from; });
    for (; next < aborts.size() && !all_decided; ++next) {
      const AbortedTransaction transaction = aborts[next].transaction;
      if (transaction.first_offset < end) found.push_back(transaction);
      all_decided = transaction.stable_offset >= end;
    }
  }
  std::ranges::sort(found, {}, &AbortedTransaction::first_offset);
  return found;
}

}  // namespace klog::log
