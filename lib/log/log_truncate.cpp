// Taking batches off the end of a log.
#include <algorithm>
#include <ranges>

#include "log/listing.h"
#include "log/log.h"
#include "log/segment.h"

namespace klog::log {

Status Log::truncate_to(Offset offset) {
  if (context_.failure) return fail(*context_.failure);
  if (offset < local_start_offset()) return reset_to(offset, {.start = start_, .epochs = epochs_.below(offset)});
  if (offset >= end_offset()) {
    epochs_.truncate_to(end_offset());
    return {};
  }
  const Offset old_high_watermark = high_watermark_;
  const Status cut = offset >= tail_.settled_end() ? truncate_unsettled(offset) : truncate_settled(offset);
  if (!cut) return context_.fatal(cut.error());
  note_cut(end_offset());
  if (high_watermark_ < old_high_watermark) save_high_watermark_now();
  return {};
}

Status Log::reset_to(Offset offset, Prelude prelude) {
  if (context_.failure) return fail(*context_.failure);
  if (const Status emptied = start_afresh(offset, std::move(prelude)); !emptied) return context_.fatal(emptied.error());
  synced_ = committer_.covers = checkpointer_.covers = offset;
  durable_start_ = start_;
  unsynced_cut_.reset();
  if (!checkpoint_waiters_.empty()) renew_checkpoint();
  ++changes_;
  save_high_watermark_now();
  return {};
}

// No index and no checkpoint has seen these batches, and the tail knows where they start.
Status Log::truncate_unsettled(Offset offset) {
  Segment& segment = *tail_.from(offset).front().segment;
  const std::uint64_t position = tail_.from(offset).front().batch.position;
  if (&segment != &active()) {
    const Listing files = KLOG_TRY(Listing::of(context_.runtime.disk, directory_));
    KLOG_TRY(remove_segments_after(segment.base(), files));
  }
  KLOG_TRY(segment.truncate(position));
  tail_.truncate_to(offset);
  while (&active() != &segment) segments_.pop_back();

  epochs_.truncate_to(end_offset());
  producers_ = settled_producers_;
  const Timestamp now = wall_time();
  for (const Tail::Entry& entry : tail_.unsettled()) producers_.apply(entry.batch, now);
  high_watermark_ = std::min(high_watermark_, end_offset());
  last_stable_ = std::min(last_stable_, high_watermark_);
  return {};
}

// Recovery, which stops early. It starts from the checkpoint unless that describes batches that must go.
Status Log::truncate_settled(Offset offset) {
  Checkpoint checkpoint = KLOG_TRY(recover_checkpoint());
  const Listing files = KLOG_TRY(Listing::of(context_.runtime.disk, directory_));
  if (checkpoint.recovery_point > offset) {
    checkpoint = KLOG_TRY(write_empty_checkpoint(first_held_offset(), prelude_of(first_held_offset())));
  }
  checkpoint.start_offset = start_;
  cleaning_.cleaned_everywhere = std::min(cleaning_.cleaned_everywhere, offset);
  renew_checkpoint();
  return load(checkpoint, files, {.high_watermark = high_watermark_, .all_synced = true, .stop_at = offset});
}

// A power cut between the steps leaves a prefix of the old log. A failure leaves the offsets in memory as they were.
Status Log::start_afresh(Offset offset, Prelude prelude) {
  KLOG_TRY(recover_checkpoint());
  const Listing files = KLOG_TRY(Listing::of(context_.runtime.disk, directory_));
  KLOG_TRY(write_empty_checkpoint(first_held_offset(), prelude_of(first_held_offset())));
  KLOG_TRY(remove_segments_after(none_of<Offset>, files));
  prelude.start = std::min(prelude.start.value_or(offset), offset);
  const Checkpoint checkpoint = KLOG_TRY(write_empty_checkpoint(offset, std::move(prelude)));
  cleaning_.cleaned_everywhere = Offset{0};
  return load(checkpoint, {}, {.high_watermark = offset});
}

Result<Checkpoint> Log::write_empty_checkpoint(Offset first_base, Prelude prelude) {
  Checkpoint checkpoint{.topic = topic_id_,
                        .start_offset = prelude.start.value(),
                        .recovery_point = first_base,
                        .epochs = Epochs{std::move(prelude.epochs)}.below(first_base),
                        .producers = std::move(prelude.producers)};
  KLOG_TRY(context_.runtime.disk.replace_file(join(directory_, checkpoint_name), encode_state(checkpoint)));
  return checkpoint;
}

// Blocks for a sync, which is rare: a segment that came back after a power cut could pass for the new batches' sequel.
Status Log::remove_segments_after(Offset base, const Listing& files) {
  if (files.files().empty() || files.files().rbegin()->first.base <= base) return {};
  for (const auto& [file, entry] : std::views::reverse(files.files())) {
    if (file.base > base) KLOG_TRY(context_.runtime.disk.remove(join(directory_, entry.name)));
  }
  return context_.runtime.disk.sync_directory(directory_);
}

// What the disk holds from `offset` on may differ from the log until the next sync, which this starts.
void Log::note_cut(Offset offset) {
  for (Offset* synced : {&synced_, &committer_.covers, &checkpointer_.covers})
    *synced = std::min(*synced, end_offset());
  unsynced_cut_ = std::min(offset, unsynced_cut_.value_or(offset));
  ++changes_;
  request_flush(Workers::Lane::disk);
}

void Log::save_high_watermark_now() {
  context_.agenda.by(Agenda::Chore::save_high_watermarks, context_.runtime.clock.now());
}

}  // namespace klog::log
