// Reading a log by offset and by time, and loading the indexes that this needs.
#include <algorithm>

#include "log/inspection.h"
#include "log/log.h"
#include "log/scanner.h"
#include "log/segment.h"
#include "log/time_scan.h"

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

Result<std::optional<TimedOffset>> search_by_time(Scanner scanner, TimeQuery query) {
  while (true) {
    const auto header = KLOG_TRY(scanner.next());
    if (!header) return std::nullopt;
    if (!query.may_match(*header)) continue;
    const record::BatchView batch = KLOG_TRY(scanner.verified());
    if (const auto found = KLOG_TRY(search_batch(batch, query))) return found;
  }
}

// A segment, and a timestamp that none of its records passes.
struct TimeBound {
  Timestamp latest;
  Offset base;
  std::string path;
  std::uint64_t size;
};

// Looks among the offsets [from, end) for the first record with the largest timestamp.
struct LargestTimestamp {
  bool is_beaten_by(Timestamp time, Offset offset) const {
    return best ? time > best->timestamp || (time == best->timestamp && offset < best->offset) : time >= Timestamp{0};
  }

  Status read_batch(Scanner& scanner) {
    const record::BatchView batch = KLOG_TRY(scanner.verified());
    const auto found = KLOG_TRY(search_batch(batch, {.from = from, .wants_largest = true}));
    if (found && is_beaten_by(found->timestamp, found->offset)) best = found;
    return {};
  }

  // A header tells the truth unless its batch is empty or starts before `from`, so at most two batches are opened.
  Status read_segment(Scanner scanner) {
    Timestamp latest = none_of<Timestamp>;
    std::optional<std::uint64_t> position;
    while (true) {
      const auto header = KLOG_TRY(scanner.next());
      if (!header || header->end_offset() > end) break;
      if (header->record_count() == 0 || header->end_offset() <= from) continue;
      if (header->base_offset() < from) {
        KLOG_TRY(read_batch(scanner));
      } else if (header->max_timestamp() > latest) {
        latest = header->max_timestamp();
        position = scanner.position();
      }
    }
    if (!position) return {};
    scanner.seek(*position);
    KLOG_TRY(scanner.next());
    return read_batch(scanner);
  }

  Result<std::optional<TimedOffset>> search(Disk& disk, std::vector<TimeBound> segments) {
    std::ranges::stable_sort(segments, std::greater{}, &TimeBound::latest);
    for (const TimeBound& segment : segments) {
      if (!is_beaten_by(segment.latest, segment.base)) break;
      const auto file = KLOG_TRY(disk.open(segment.path, Disk::Open::read_only));
      KLOG_TRY(read_segment({*file, segment.path, 0, segment.size, Scanner::header_window}));
    }
    return best;
  }

  Offset from, end;
  std::optional<TimedOffset> best;
};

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

void Log::find_by_time(Timestamp time, Callback<Result<std::optional<TimedOffset>>> done) {
  find_by_time_from(start_, time, std::move(done));
}

void Log::find_by_time_from(Offset from, Timestamp time, Callback<Result<std::optional<TimedOffset>>> done) {
  using Found = Result<std::optional<TimedOffset>>;
  const auto answer = [&](Found found) {
    context_.runtime.clock.defer(
        lifetime_.guard([done = std::move(done), found = std::move(found)]() mutable { done(std::move(found)); }));
  };
  from = std::max(from, local_start_offset());
  std::size_t number = segment_number(from);
  while (segments_[number]->index().max_timestamp() < std::max(time, Timestamp{0})) {
    if (++number == segments_.size()) return answer(std::nullopt);
  }

  Segment& segment = *segments_[number];
  const auto next = number + 1 < segments_.size() ? std::optional{segment_end(number)} : std::nullopt;
  if (segment.load_failure) return answer(fail(*std::exchange(segment.load_failure, std::nullopt)));
  const auto position = segment.index().position_before(time);
  if (!position) {
    return load_index(segment, [this, from, time, done = std::move(done)]() mutable {
      find_by_time_from(from, time, std::move(done));
    });
  }
  auto file = segment.file();
  if (!file) return answer(fail(file.error()));

  context_.runtime.workers.run(
      Workers::Lane::compute,
      [file = *file, path = segment.path(), position = *position, end = segment.index().covered(), from, time] {
        return search_by_time({*file, path, position, end, Scanner::header_window}, {from, time});
      },
      lifetime_.guard([this, next, time, done = std::move(done)](Found found) mutable {
        // The records that made the segment late enough may be deleted, or compacted away.
        if (found && !*found && next) return find_by_time_from(*next, time, std::move(done));
        if (found && *found && (*found)->offset >= high_watermark_) found->reset();
        done(std::move(found));
      }));
}

// The indexes lead straight to it, unless the record that they have in mind was trimmed or compacted away.
void Log::find_largest_timestamp(Callback<Result<std::optional<TimedOffset>>> done) {
  using Found = Result<std::optional<TimedOffset>>;
  Timestamp largest{0};
  for (const auto& segment : segments_) largest = std::max(largest, segment->index().max_timestamp());

  find_by_time(largest, [this, done = std::move(done)](Found indexed) mutable {
    if (!indexed || *indexed) return done(std::move(indexed));
    std::vector<TimeBound> bounds;
    for (std::size_t number = segment_number(local_start_offset()); number < segments_.size(); ++number) {
      const Segment& segment = *segments_[number];
      bounds.push_back({segment.index().max_timestamp(), segment.base(), segment.path(), segment.index().covered()});
    }
    const auto has_moved = [this](const TimeBound& bound) {
      return bound.base < first_held_offset() || segments_[segment_number(bound.base)]->path() != bound.path;
    };
    context_.runtime.workers.run(
        Workers::Lane::compute,
        [&disk = context_.runtime.disk, bounds, from = local_start_offset(), end = high_watermark_] {
          return LargestTimestamp{.from = from, .end = end}.search(disk, bounds);
        },
        lifetime_.guard(
            [this, bounds, has_moved, generation = generation_, done = std::move(done)](Found found) mutable {
              // The worker opened the files by name, and retention or the cleaner may have come in between.
              if (generation == generation_ && std::ranges::none_of(bounds, has_moved)) return done(std::move(found));
              find_largest_timestamp(std::move(done));
            }));
  });
}

}  // namespace klog::log
