// Dropping and replacing whole segments. Each happens in memory at once, and on disk with the next checkpoint.
#include <algorithm>

#include "log/log.h"
#include "log/manifest.h"
#include "log/segment.h"

namespace klog::log {

void Log::set_start_offset(Offset offset) {
  offset = std::min({offset, high_watermark_, tail_.settled_end()});
  if (offset <= start_ || context_.failure) return;
  start_ = offset;
  if (start_ == end_offset()) seal_active();
  renew_checkpoint();
  on_upkeep_();
}

void Log::order_compaction(Cleaning::Order order) {
  cleaning_.order = std::move(order);
  context_.agenda.by(Agenda::Chore::clean, context_.runtime.clock.now());
}

Offset Log::segment_end(std::size_t number) const {
  return number + 1 < segments_.size() ? segments_[number + 1]->base() : end_offset();
}

// Without timestamps, all that is known is when its first batch came, and that the others came within `segment.ms`.
Timestamp Log::latest_in(const Segment& segment) const {
  if (const auto latest = if_set(segment.index().max_timestamp())) return *latest;
  return Timestamp{raw(segment.index().summary().first_timestamp) + to_millis(config_.segment_time)};
}

// Starts a segment ahead of need, and syncs the last. False if that cannot be done now.
bool Log::seal_active() {
  if (active().size() == 0) return true;
  if (unsynced_cut_ || context_.failure) return false;
  if (const Status rolled = roll(); !rolled) {
    context_.runtime.logger.warn("cannot start a segment of {} now: {}", name_, rolled.error());
    return false;
  }
  request_flush(Workers::Lane::disk);
  return true;
}

std::size_t Log::count_droppable() const {
  return segment_number(std::max(std::min(std::max(start_, evicted_below_), firm_end()), first_held_offset()));
}

// Only while no checkpoint is being written, since that would come back to segments that are gone.
void Log::drop_segments() {
  const std::size_t count = count_droppable();
  if (count == 0) return;
  tail_.forget_below(segments_[count]->base());
  segments_.erase(segments_.begin(), segments_.begin() + static_cast<std::ptrdiff_t>(count));
  checkpoint_stale_ = true;
  untidy_until_ = ++renewals_;
}

// `rewritten` is staged and synced, and takes the place of the segments from its base to `end`.
// Readers that hold regions of the old files keep those open, and nothing ever writes to them again.
void Log::replace_segments(std::unique_ptr<Segment> rewritten, Offset end) {
  const auto first = segments_.begin() + static_cast<std::ptrdiff_t>(segment_number(rewritten->base()));
  const auto last = segments_.begin() + static_cast<std::ptrdiff_t>(segment_number(end));
  KLOG_ASSERT((*first)->base() == rewritten->base() && (*last)->base() == end, rewritten->base(), end);
  tail_.forget_below(end);
  *first = std::move(rewritten);
  segments_.erase(first + 1, last);
  ++generation_;
  ++changes_;
  renew_checkpoint();
  untidy_until_ = renewals_;
}

void Log::enact(const Manifest& manifest) {
  if (const Status enacted = manifest.enact(context_, directory_); !enacted) {
    context_.fatal(enacted.error());
    return;
  }
  for (const auto& segment : segments_) {
    if (manifest.names(segment->index().summary())) segment->set_staged(false);
  }
}

}  // namespace klog::log
