// Loading a segment's index files on a worker, and rebuilding them if they turn out to be damaged.
#include "log/log.h"
#include "log/segment.h"

namespace klog::log {

// The worker's inputs, and then its outputs.
struct IndexLoad {
  void run(Disk& disk) {
    auto offsets = read_index(disk, offsets_path, summary.extents[IndexKind::offsets]);
    auto times = read_index(disk, times_path, summary.extents[IndexKind::times]);
    if (offsets && times) {
      stored = {std::move(*offsets), std::move(*times)};
      return;
    }
    const auto file = disk.open(path, Disk::Open::read_only);
    const auto end = static_cast<std::uint64_t>(summary.indexer.size);
    status = file ? rebuilt.emplace().extend(**file, path, summary.base, end, interval) : fail(file.error());
  }

  SegmentSummary summary;
  std::string path, offsets_path, times_path;
  std::int64_t interval;
  std::uint64_t generation;

  Status status;
  PerIndex<std::string> stored;
  std::optional<RebuiltIndex> rebuilt;
};

void Log::load_index(Segment& segment, Callback<> on_ready) {
  auto& waiters = index_waiters_[segment.base()];
  waiters.push_back(std::move(on_ready));
  if (waiters.size() > 1) return;

  const auto load = std::make_shared<IndexLoad>(IndexLoad{.summary = segment.index().summary(),
                                                          .path = segment.path(),
                                                          .offsets_path = segment.path_of(IndexKind::offsets),
                                                          .times_path = segment.path_of(IndexKind::times),
                                                          .interval = config_.index_interval_bytes,
                                                          .generation = generation_});
  context_.runtime.workers.submit(
      Workers::Lane::compute, [load, &disk = context_.runtime.disk] { load->run(disk); }, lifetime_.guard([this, load] {
        if (load->generation == generation_) adopt_index(*load);
        call_all(std::move(index_waiters_.extract(load->summary.base).mapped()));
      }));
}

// If a checkpoint has made the files longer meanwhile, or moved them, nothing is adopted and the readers start again.
void Log::adopt_index(IndexLoad& load) {
  if (load.summary.base < first_held_offset()) return;
  Segment& segment = *segments_[segment_number(load.summary.base)];
  if (segment.path() != load.path) return;
  if (load.status && load.rebuilt) load.status = rebuild_index(segment, *std::move(load.rebuilt));
  if (!load.status) {
    suspect(load.status.error());
    segment.load_failure = Error{.code = ErrorCode::kafka_storage_error, .cause = load.status.error().cause};
  } else if (!load.rebuilt && segment.index().summary().extents == load.summary.extents) {
    segment.index().set_loaded(std::move(load.stored));
  }
}

// Reads the batches that `rebuilt` does not cover yet.
Status Log::rebuild_index(Segment& segment, RebuiltIndex rebuilt) {
  const auto file = KLOG_TRY(segment.file());
  KLOG_TRY(
      rebuilt.extend(*file, segment.path(), segment.base(), segment.index().covered(), config_.index_interval_bytes));
  segment.index().replace(std::move(rebuilt));
  context_.runtime.logger.warn("rebuilt the indexes of {}, which were missing or damaged", segment.path());
  ++generation_;
  renew_checkpoint();
  return {};
}

// Any of them may remove the log.
void Log::call_all(std::vector<Callback<>> callbacks) const {
  const auto alive = lifetime_.watch();
  for (Callback<>& callback : callbacks) {
    if (callback && !alive.expired()) callback();
  }
}

}  // namespace klog::log
