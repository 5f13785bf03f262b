#include "log/retention.h"

#include "log/segment.h"

namespace klog::log {

void Retention::apply() {
  if (!log_.configured_) return;
  const config::TopicConfig& config = log_.config();
  // The oldest records go first, so while some are in object storage, the limits are not this log's to apply.
  if (config.expires && !log_.cleaning().follows && log_.start_offset() >= log_.tiered_.held_end()) {
    const Offset start = first_to_keep(config.retention(), log_.start_offset(), log_.last_stable_offset());
    if (start > log_.start_offset()) {
      log_.context_.runtime.logger.debug("retention deletes {} below offset {}", log_.name(), start);
      log_.set_start_offset(start);
    }
  }
  // Only a closed segment is uploaded, so a quiet partition's must close to leave the disk.
  const Offset end = log_.end_offset();
  if (config.tiered && !config.uploads_paused &&
      first_to_keep(config.local_retention(), log_.active().base(), end) == end && log_.active().size() > 0 &&
      log_.seal_active()) {
    log_.on_upkeep_();
  }
  // What could not go when the start was raised, say for an open transaction, gets another chance.
  if (log_.start_offset() == log_.end_offset()) log_.seal_active();
  evict();
  // An empty log needs no timer. Its next commit sets one.
  if (log_.size_in_bytes() == 0) return;
  const Agenda::Chore next = has_work_soon() ? Agenda::Chore::retain : Agenda::Chore::retain_later;
  log_.context_.agenda.within(next, log_.context_.options.retention_interval);
}

bool Retention::has_work_soon() const {
  const auto will_pass = [this](config::Limits limits, Offset from) {
    if (limits.time < forever) limits.time -= rest_of_idle_logs;
    return first_to_keep(limits, from, log_.end_offset()) > from;
  };
  const config::TopicConfig& config = log_.config();
  return log_.start_offset() >= log_.segment_end(0) ||
         (config.expires && will_pass(config.retention(), log_.start_offset())) ||
         (config.tiered && will_pass(config.local_retention(), log_.first_held_offset()));
}

void Retention::evict() {
  if (!log_.configured_) return;
  const Log::Tiered tiered = log_.tiered_;
  const Offset held = log_.first_held_offset();
  Offset lowest = tiered.start < tiered.end ? tiered.start : std::min(tiered.start, held);
  // Turning tiering off leaves a replica with what it has on disk, even if it learns of that only once it is on again.
  if (tiered.held_end() < held) lowest = std::max(lowest, std::min(tiered.forsaken, held));
  if (lowest <= log_.high_watermark()) log_.set_start_offset(lowest);
  log_.evicted_below_ = first_to_keep(log_.config().local_retention(), held, tiered.held_end());
  if (log_.count_droppable() > 0) log_.renew_checkpoint();
}

// The segment that is being written to expires like any other, so a quiet partition ends up empty.
Offset Retention::first_to_keep(const config::Limits& limits, Offset from, Offset bound) const {
  std::uint64_t remaining = log_.size_in_bytes();
  for (std::size_t number = 0; number < log_.segments_.size(); ++number) {
    const Segment& segment = *log_.segments_[number];
    const Offset end = log_.segment_end(number);
    remaining -= segment.size();
    if (end <= from) continue;
    if (end > bound || !limits.let_go(log_.latest_in(segment), remaining, log_.wall_time())) break;
    from = end;
  }
  return from;
}

}  // namespace klog::log
