#include "tiered/remote_retention.h"

namespace klog::tiered {

Offset first_remote_to_keep(const log::Log& log, const metadata::Tier& tier, Timestamp now) {
  const config::Limits limits = log.config().retention();
  Offset start = log.start_offset();
  if (!log.config().expires) return start;
  std::uint64_t remaining = tier.size + log.untiered().wholly;
  for (const metadata::RemoteSegment& segment : tier.segments) {
    remaining -= segment.size;
    if (segment.end <= start) continue;
    if (!limits.let_go(if_set(segment.max_timestamp).value_or(segment.uploaded_at), remaining, now)) break;
    start = segment.end;
  }
  return start;
}

}  // namespace klog::tiered
