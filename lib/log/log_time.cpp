// Finding an offset by time.
#include <algorithm>

#include "log/log.h"
#include "log/scanner.h"
#include "log/segment.h"
#include "log/time_scan.h"

namespace klog::log {
namespace {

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
