// Making a log durable. A flush on the commit lane syncs batches; one on the disk lane also writes a checkpoint.
//
// The loop opens every file of a flush and does the one rename, and the worker only writes and syncs. So a flush that
// is still running when its topic is deleted and created again cannot touch the new directory's files.
#include <algorithm>

#include "log/log.h"
#include "log/manifest.h"
#include "log/names.h"
#include "log/segment.h"

namespace klog::log {

struct Flush {
  // Each holds descriptors while it runs, so a log with more to do takes several.
  static constexpr std::size_t max_segments = 8;

  struct Write {
    std::shared_ptr<File> file;
    std::uint64_t position;
    std::string bytes;
  };

  bool empty() const { return files.empty() && writes.empty(); }

  Status run(Disk& disk) {
    for (const auto& file : std::exchange(files, {})) KLOG_TRY(file->sync());
    for (const auto& [file, position, bytes] : std::exchange(writes, {})) {
      if (file->size() > position) KLOG_TRY(file->truncate(position));
      if (bytes.empty()) continue;
      const Status written = file->append(bytes);
      lacks_space = !written && written.error().code == ErrorCode::no_space;
      if (lacks_space) break;
      KLOG_TRY(written);
      KLOG_TRY(file->sync());
    }
    for (const std::string& directory : directories) KLOG_TRY(disk.sync_directory(directory));
    return {};
  }

  std::vector<std::shared_ptr<File>> files;
  std::vector<Write> writes;
  std::vector<std::string> directories;

  // What it will have achieved.
  std::uint64_t changes = 0, generation = 0;
  bool partial = false;
  bool lacks_space = false;  // For the checkpoint. The batches are synced all the same.
  std::vector<SegmentSummary> indexed;
  std::optional<Offset> recovery_point;
  // With a recovery point: more of what its checkpoint says.
  std::uint64_t renewals = 0;
  Offset start{}, cleaned_end{};
  std::optional<Manifest> manifest;  // If files wait for it.
};

void Log::sync(Callback<> done) {
  next_sync_waiters_.push_back(std::move(done));
  request_flush(Workers::Lane::commit);
}

// It starts at the end of the loop's turn at the earliest, and covers all that has been appended by then.
void Log::request_flush(Workers::Lane lane) {
  if (!std::exchange(flusher(lane).wanted, true) && !flusher(lane).running) queue_flush(lane);
}

void Log::queue_flush(Workers::Lane lane) {
  context_.runtime.clock.defer(lifetime_.guard([this, lane] {
    context_.turnstile(lane).enter(
        [this, lane, alive = lifetime_.watch()] { return !alive.expired() && start_flush(lane); });
  }));
}

bool Log::start_flush(Workers::Lane lane) {
  flusher(lane).wanted = false;
  if (context_.failure) return false;
  if (lane == Workers::Lane::disk) drop_segments();
  const auto flush = std::make_shared<Flush>(Flush{.changes = changes_, .generation = generation_});
  if (const Status planned = plan_sync(*flush, flusher(lane).covers); !planned) {
    context_.fatal(planned.error());
    return false;
  }
  if (lane == Workers::Lane::commit) {
    std::ranges::move(std::exchange(next_sync_waiters_, {}), std::back_inserter(sync_waiters_));
  } else if (const Status planned = plan_checkpoint(*flush); !planned) {
    context_.runtime.logger.warn("cannot write the checkpoint of {} now: {}", name_, planned.error());
    retry_checkpoint();
  }
  if (lane == Workers::Lane::disk && flush->empty()) {
    if (context_.after_flush) context_.after_flush();
    return false;
  }

  flusher(lane).running = true;
  context_.runtime.workers.run(
      lane, [flush, &disk = context_.runtime.disk] { return flush->run(disk); },
      context_.lifetime.guard([this, lane, flush, &context = context_, alive = lifetime_.watch()](Status status) {
        if (!status && !alive.expired()) context.fatal(status.error());
        context.turnstile(lane).leave();
        if (context.after_flush) context.after_flush();
        if (!context.failure && !alive.expired()) finish_flush(lane, *flush);
      }));
  return true;
}

Status Log::plan_sync(Flush& flush, Offset& covers) {
  covers = end_offset();
  if (synced_ == end_offset() && synced_changes_ == changes_) return {};

  for (std::size_t number = segment_number(synced_); number < segments_.size(); ++number) {
    flush.partial = flush.files.size() == Flush::max_segments;
    if (flush.partial) {
      covers = segments_[number]->base();
      break;
    }
    auto file = KLOG_TRY(segments_[number]->file());
    flush.files.push_back(std::move(file));
  }
  if (synced_changes_ < changes_) flush.directories.push_back(directory_);
  if (synced_changes_ == 0) {
    auto identity = KLOG_TRY(context_.runtime.disk.open(join(directory_, identity_name), Disk::Open::existing));
    flush.files.push_back(std::move(identity));
    flush.directories.push_back(context_.options.directory);
  }
  return {};
}

Status Log::plan_checkpoint(Flush& flush) {
  const Offset point = tail_.settled_end();
  checkpoint_due_ = !may_checkpoint();
  if (checkpoint_due_ || flush.partial || (point == recovery_point_ && !checkpoint_stale_)) return {};

  Checkpoint checkpoint{.topic = topic_id_, .start_offset = start_, .recovery_point = point};
  for (const auto& segment : segments_) {
    if (segment->index().covered() == 0) break;
    checkpoint.segments.push_back(segment->index().summary_once_written());
    if (!segment->index().needs_writing()) continue;
    flush.partial = flush.indexed.size() == Flush::max_segments;
    if (flush.partial) return {};
    KLOG_TRY(plan_index_writes(flush, *segment));
    flush.indexed.push_back(checkpoint.segments.back());
  }
  checkpoint.epochs = epochs_.below(point);
  checkpoint.producers = settled_producers_.table();
  checkpoint.cleaned = cleaning_.cleaned;

  auto file = KLOG_TRY(context_.runtime.disk.open(join(directory_, staged_checkpoint_name), Disk::Open::fresh));
  flush.writes.push_back({.file = std::move(file), .position = 0, .bytes = encode_state(checkpoint)});
  flush.recovery_point = point;
  flush.renewals = renewals_;
  flush.start = start_;
  flush.cleaned_end = cleaning_.cleaned.end;
  if (untidy_until_ != 0) flush.manifest.emplace(checkpoint);
  return {};
}

Status Log::plan_index_writes(Flush& flush, const Segment& segment) {
  for (const IndexKind kind : index_kinds) {
    const std::string& entries = segment.index().unwritten()[kind];
    if (kind == IndexKind::aborts && entries.empty()) continue;
    auto file = KLOG_TRY(context_.runtime.disk.open(segment.path_of(kind), Disk::Open::or_create));
    flush.writes.push_back(
        {.file = std::move(file), .position = segment.index().summary().extents[kind].size, .bytes = entries});
  }
  return {};
}

void Log::finish_flush(Workers::Lane lane, const Flush& flush) {
  Flusher& progress = flusher(lane);
  progress.running = false;
  synced_ = std::max(synced_, progress.covers);
  if (!flush.partial) synced_changes_ = std::max(synced_changes_, flush.changes);
  if (synced_changes_ == changes_ && std::exchange(unsynced_cut_, std::nullopt)) {
    context_.agenda.within(Agenda::Chore::save_high_watermarks, context_.options.high_watermark_interval);
  }
  if (flush.lacks_space) {
    retry_checkpoint();
  } else if (flush.generation == generation_) {
    adopt_checkpoint(flush);
  }

  progress.wanted |= (flush.partial && (!flush.lacks_space || synced_ < end_offset())) ||
                     (lane == Workers::Lane::disk && count_droppable() > 0);
  if (progress.wanted) queue_flush(lane);
  if (lane != Workers::Lane::commit || flush.partial) return;
  schedule_checkpoint();
  call_all(std::exchange(sync_waiters_, {}));
}

void Log::adopt_checkpoint(const Flush& flush) {
  for (const SegmentSummary& written : flush.indexed) {
    segments_[segment_number(written.base)]->index().mark_written(written.extents);
  }
  if (!flush.recovery_point) return;

  Disk& disk = context_.runtime.disk;
  if (const Status renamed = disk.rename(join(directory_, staged_checkpoint_name), join(directory_, checkpoint_name));
      !renamed) {
    context_.fatal(renamed.error());
    return;
  }
  recovery_point_ = *flush.recovery_point;
  checkpoint_stale_ = flush.renewals != renewals_;
  // No append waits for this: should a power cut bring back the old checkpoint, recovery only has more to read.
  context_.runtime.workers.run(
      Workers::Lane::disk, [&disk, path = directory_] { return disk.sync_directory(path); },
      lifetime_.guard([this, flush, loads = loads_](const Status& synced) {
        if (!synced) context_.fatal(synced.error());
        if (!context_.failure && loads == loads_) checkpoint_is_durable(flush);
      }));
}

void Log::checkpoint_is_durable(const Flush& flush) {
  if (flush.manifest) enact(*flush.manifest);
  if (context_.failure) return;
  if (flush.renewals >= untidy_until_) untidy_until_ = 0;
  if (durable_start_ != flush.start || cleaning_.durable_end != flush.cleaned_end) {
    durable_start_ = flush.start;
    cleaning_.durable_end = flush.cleaned_end;
    on_upkeep_();
  }
  std::vector<Callback<>> released;
  while (!checkpoint_waiters_.empty() && checkpoint_waiters_.begin()->first <= flush.renewals) {
    released.push_back(std::move(checkpoint_waiters_.extract(checkpoint_waiters_.begin()).mapped()));
  }
  call_all(std::move(released));
}

void Log::renew_checkpoint() {
  checkpoint_stale_ = true;
  ++renewals_;
  request_flush(Workers::Lane::disk);
}

// Calls `done` once a checkpoint that says all that is so now is durable, and the directory matches it.
void Log::after_checkpoint(Callback<> done) {
  renew_checkpoint();
  checkpoint_waiters_.emplace(renewals_, std::move(done));
}

void Log::schedule_checkpoint() {
  checkpoint_due_ = true;
  context_.agenda.within(Agenda::Chore::checkpoint, context_.options.checkpoint_interval);
}

void Log::retry_checkpoint() {
  checkpoint_due_ = true;
  context_.agenda.by(Agenda::Chore::checkpoint, context_.runtime.clock.now() + 1s);
}

void Log::checkpoint_if_due() {
  if (checkpoint_due_) request_flush(Workers::Lane::disk);
}

void Log::watch_flush_time() {
  if (config_.flush_time >= forever || unsynced_since_) return;
  unsynced_since_ = context_.runtime.clock.now();
  context_.agenda.by(Agenda::Chore::flush, *unsynced_since_ + config_.flush_time);
}

// A log that is halfway there goes along, so that many logs fall into one rhythm and the timer rings rarely.
void Log::flush_if_due() {
  if (!unsynced_since_) return;
  if (context_.runtime.clock.now() < *unsynced_since_ + config_.flush_time / 2) {
    return context_.agenda.by(Agenda::Chore::flush, *unsynced_since_ + config_.flush_time);
  }
  unsynced_since_.reset();
  request_flush(Workers::Lane::commit);
}

}  // namespace klog::log
