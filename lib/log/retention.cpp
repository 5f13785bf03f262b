#include "log/retention.h"

#include <utility>

#include "log/segment.h"

namespace klog::log {

void Retention::apply() {
  if (!log_.configured_) return;
  if (const Offset start = first_to_keep(); start > log_.start_offset()) {
    log_.context_.runtime.logger.debug("retention deletes {} below offset {}", log_.name(), start);
    log_.set_start_offset(start);
  }
  // What could not go when the start was raised, say for an open transaction, gets another chance.
  if (log_.start_offset() == log_.end_offset()) log_.seal_active();
  if (log_.count_droppable() > 0) log_.renew_checkpoint();
  // An empty log needs no timer. Its next commit sets one.
  if (log_.size_in_bytes() > 0)
    log_.context_.agenda.within(Agenda::Chore::retain, log_.context_.options.retention_interval);
}

// The segment that is being written to expires like any other, so a quiet partition ends up empty.
Offset Retention::first_to_keep() const {
  const config::TopicConfig& config = log_.config();
  Offset start = log_.start_offset();
  if (!config.expires || log_.cleaning().follows) return start;
  std::uint64_t remaining = log_.size_in_bytes();
  for (std::size_t number = 0; number < log_.segments_.size(); ++number) {
    const Segment& segment = *log_.segments_[number];
    const Offset end = log_.segment_end(number);
    remaining -= segment.size();
    if (end <= start) continue;
    const bool is_surplus = config.retention_bytes && std::cmp_greater_equal(remaining, *config.retention_bytes);
    if (end > log_.last_stable_offset() || !(is_surplus || has_expired(segment))) break;
    start = end;
  }
  return start;
}

bool Retention::has_expired(const Segment& segment) const {
  const config::TopicConfig& config = log_.config();
  if (config.retention_time >= forever) return false;
  const std::int64_t horizon = raw(log_.wall_time()) - to_millis(config.retention_time);
  if (const auto latest = if_set(segment.index().max_timestamp())) return raw(*latest) < horizon;
  // Without timestamps, all that is known is when its first batch came, and that the others came within `segment.ms`.
  return raw(segment.index().summary().first_timestamp) < horizon - to_millis(config.segment_time);
}

}  // namespace klog::log
