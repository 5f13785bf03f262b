// Opening a log: take what its checkpoint says, then replay the batches after the recovery point.
#include <algorithm>

#include "log/listing.h"
#include "log/log.h"
#include "log/manifest.h"
#include "log/names.h"
#include "log/scanner.h"
#include "log/segment.h"

namespace klog::log {
namespace {

// The CRC leaves out a batch's base offset and epoch. Their order is all that there is to check.
std::optional<std::string> disorder(const BatchInfo& batch, Offset end, std::optional<Epoch> epoch) {
  if (batch.base_offset < end) return fmt::format("offsets go back from {} to {}", end, batch.base_offset);
  if (batch.leader_epoch < epoch) return fmt::format("epochs go back from {} to {}", *epoch, batch.leader_epoch);
  return std::nullopt;
}

// The next batch that matches its CRC; nothing at the end of the file or where the log is to be cut.
Result<std::optional<BatchInfo>> next_sound_batch(Scanner& scanner, Offset stop_at) {
  const auto header = KLOG_TRY(scanner.next());
  if (!header || header->end_offset() > stop_at) return std::nullopt;
  const record::BatchView batch = KLOG_TRY(scanner.verified());
  return BatchInfo::of(batch, scanner.position());
}

}  // namespace

Status Log::create() {
  Disk& disk = context_.runtime.disk;
  KLOG_TRY(disk.create_directory(directory_));
  const auto identity = KLOG_TRY(disk.open(join(directory_, identity_name), Disk::Open::fresh));
  KLOG_TRY(identity->append(encode_state(Identity{topic_id_})));
  return roll();
}

Status Log::open(Offset saved_high_watermark) {
  const bool clean = context_.options.stopped_cleanly;
  const Checkpoint checkpoint = KLOG_TRY(recover_checkpoint());
  const Listing files = KLOG_TRY(Listing::of(context_.runtime.disk, directory_));
  KLOG_TRY(load(checkpoint, files, {.high_watermark = saved_high_watermark, .all_synced = clean}));
  if (clean && end_offset() < saved_high_watermark) {
    return fail(
        damage_at(active().path(), active().size(),
                  fmt::format("the log ends at offset {}, but had reached {}", end_offset(), saved_high_watermark)));
  }

  changes_ = 1;
  if (clean) {
    synced_ = end_offset();
    synced_changes_ = changes_;
    durable_start_ = start_;
    cleaning_.durable_end = cleaning_.cleaned.end;
  } else {
    // The dead process may have left anything in the page cache alone: batches, new names, even a truncation.
    synced_ = recovery_point_;
    note_cut(high_watermark_);
    // Even the checkpoint's name, so what it says counts as durable only once it is written again.
    if (start_ > Offset{0} || cleaning_.cleaned.end > Offset{0}) renew_checkpoint();
  }
  expire_producers();
  return {};
}

// Finishes the changes to whole segments that the checkpoint on disk has committed, and undoes the others.
Result<Checkpoint> Log::recover_checkpoint() {
  const Listing files = KLOG_TRY(Listing::of(context_.runtime.disk, directory_));
  Checkpoint checkpoint = KLOG_TRY(read_checkpoint(files));
  KLOG_TRY(Manifest{checkpoint}.recover(context_, directory_));
  return checkpoint;
}

// Without a usable checkpoint, the whole log is replayed.
Result<Checkpoint> Log::read_checkpoint(const Listing& files) {
  auto checkpoint = read_state<Checkpoint>(context_.runtime.disk, join(directory_, checkpoint_name));
  if (checkpoint) return checkpoint;
  const bool missing = checkpoint.error().code == ErrorCode::not_found;
  if (!missing && checkpoint.error().code != ErrorCode::corrupt_message) return checkpoint;

  // A log starts at 0 until it has a checkpoint, so here either that or the first segment has been lost.
  const Offset first = files.segment_after(none_of<Offset>).value_or(Offset{0});
  if (missing && first > Offset{0}) {
    return fail(ErrorCode::corrupt_message,
                fmt::format("{} has no checkpoint, and no segment for the offsets below {}", directory_, first));
  }
  if (!missing) {
    context_.runtime.logger.warn("{}; reading all of {} instead", checkpoint.error(), name_);
    renew_checkpoint();
  }
  // It does not start there: a leader would adopt that, and delete what is in object storage.
  return Checkpoint{.topic = topic_id_, .recovery_point = first};
}

Status Log::load(const Checkpoint& checkpoint, const Listing& files, Replay replay) {
  ++generation_;
  ++loads_;
  tail_.reset(checkpoint.recovery_point);
  segments_.clear();
  undecided_.clear();
  epochs_ = Epochs{checkpoint.epochs};
  producers_ = settled_producers_ = Producers{checkpoint.producers};
  start_ = checkpoint.start_offset;
  evicted_below_ = Offset{0};
  cleaning_.cleaned = checkpoint.cleaned;
  cleaning_.durable_end = std::min(cleaning_.durable_end, checkpoint.cleaned.end);
  recovery_point_ = checkpoint.recovery_point;
  high_watermark_ = replay.high_watermark = std::max(replay.high_watermark, recovery_point_);

  for (const SegmentSummary& summary : checkpoint.segments) {
    const bool restored = KLOG_TRY(restore_segment(summary, files, &summary == &checkpoint.segments.back()));
    if (restored) continue;
    // Only the whole history tells where an aborted transaction began.
    context_.runtime.logger.warn("{} is damaged; reading all of {} again", active().path_of(IndexKind::aborts), name_);
    replay.synced_below = recovery_point_;
    renew_checkpoint();
    const Offset first = checkpoint.segments.front().base;
    return load({.topic = topic_id_, .start_offset = start_, .recovery_point = first, .epochs = epochs_.below(first)},
                files, replay);
  }

  KLOG_TRY(replay_segments(files, replay));
  start_ = std::min(start_, end_offset());
  durable_start_ = std::min(durable_start_, start_);
  high_watermark_ = std::clamp(high_watermark_, start_, end_offset());
  settle_committed(wall_time());
  return {};
}

// False if its index of aborted transactions is lost.
Result<bool> Log::restore_segment(const SegmentSummary& summary, const Listing& files, bool last) {
  Segment& segment = *segments_.emplace_back(std::make_unique<Segment>(context_, directory_, summary));
  const auto size = files.size_of({.base = summary.base});
  if (!size) return fail(ErrorCode::corrupt_message, fmt::format("{} is missing", segment.path()));
  if (*size < segment.size() || (*size > segment.size() && !last)) {
    return fail(damage_at(segment.path(), std::min(*size, segment.size()),
                          fmt::format("it has {} bytes, but {} were synced", *size, segment.size())));
  }

  auto aborts =
      read_index(context_.runtime.disk, segment.path_of(IndexKind::aborts), summary.extents[IndexKind::aborts]);
  if (!aborts) return false;
  segment.index().restore(*std::move(aborts));
  KLOG_TRY(trim_indexes(segment, files));
  // Their checksums are left for the first read to check.
  for (const IndexKind kind : {IndexKind::offsets, IndexKind::times}) {
    if (files.size_of({.base = summary.base, .index = kind}) >= summary.extents[kind].size) continue;
    KLOG_TRY(rebuild_index(segment, {}));
    break;
  }
  return true;
}

// Entries that no checkpoint vouches for may describe batches that are gone.
Status Log::trim_indexes(const Segment& segment, const Listing& files) {
  for (const IndexKind kind : index_kinds) {
    const std::uint64_t size = segment.index().summary().extents[kind].size;
    if (files.size_of({.base = segment.base(), .index = kind}) <= size) continue;
    const auto file = KLOG_TRY(context_.runtime.disk.open(segment.path_of(kind), Disk::Open::existing));
    KLOG_TRY(file->truncate(size));
  }
  return {};
}

// Follows the chain of segments, in which each starts where the one before ends, and drops all after its first break.
Status Log::replay_segments(const Listing& files, const Replay& replay) {
  const auto add_segment = [&] {
    segments_.push_back(std::make_unique<Segment>(context_, directory_, SegmentSummary{.base = end_offset()}));
    return files.size_of({.base = end_offset()}) ? trim_indexes(active(), files) : active().create();
  };
  if (segments_.empty()) KLOG_TRY(add_segment());

  Status replayed;
  std::uint64_t file_size = 0;
  while (true) {
    file_size = files.size_of({.base = active().base()}).value_or(0);
    replayed = replay_active(file_size, replay.stop_at);
    const auto next = files.segment_after(active().base());
    if (!replayed || !next || active().size() < file_size) break;
    if (*next != end_offset()) {
      replayed =
          fail(damage_at(active().path(), file_size,
                         fmt::format("it ends at offset {}, and the next segment starts at {}", end_offset(), *next)));
      break;
    }
    KLOG_TRY(add_segment());
  }

  if (!replayed) {
    const bool torn = replayed.error().code == ErrorCode::corrupt_message && !replay.all_synced &&
                      end_offset() >= replay.synced_below;
    if (!torn) return replayed;
    const std::string words =
        fmt::format("{} now ends at offset {}, without an unsynced tail: {}", name_, end_offset(), replayed.error());
    context_.runtime.logger.tell(LogLevel::warn,
                                 Event{EventType::truncated, words}.about(name_).with("end_offset", end_offset()));
  }
  KLOG_TRY(remove_segments_after(active().base(), files));
  return active().size() < file_size ? active().truncate(active().size()) : Status{};
}

Status Log::replay_active(std::uint64_t file_size, Offset stop_at) {
  if (active().size() == file_size) return {};
  const auto file = KLOG_TRY(active().file());
  const Timestamp now = wall_time();
  Scanner scanner{*file, active().path(), active().size(), file_size, Scanner::bulk_window};

  auto next = next_sound_batch(scanner, stop_at);
  while (next && *next) {
    const BatchInfo batch = **next;
    auto problem = disorder(batch, end_offset(), epochs_.last());
    next = next_sound_batch(scanner, stop_at);
    // A flipped bit that raises an offset or an epoch looks like a gap or an election, until the next batch.
    const bool jumps = batch.base_offset != end_offset() || batch.leader_epoch != epochs_.last();
    if (!problem && jumps && next && *next) problem = disorder(**next, batch.end_offset, batch.leader_epoch);
    if (problem) return fail(damage_at(active().path(), batch.position, *problem));

    add_batch(batch, {}, now);
    if (batch.end_offset <= high_watermark_) settle_committed(now);
  }
  if (!next) return fail(next.error());
  return {};
}

}  // namespace klog::log
