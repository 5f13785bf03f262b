// The front of a log goes to object storage.
#include <algorithm>

#include "log/log.h"
#include "log/retention.h"
#include "log/segment.h"

namespace klog::log {
namespace {

// A segment with more goes in several pieces, so that their indexes stay small.
constexpr std::size_t most_aborts_exported = 100'000;

}  // namespace

void Log::set_tiered(Tiered tiered) {
  if (std::exchange(tiered_, tiered) != tiered) Retention{*this}.evict();
}

std::optional<Offset> Log::exportable_end(Offset from) const {
  const Offset decided = std::min(last_stable_, tail_.settled_end());
  if (from >= std::min(decided, active().base())) return std::nullopt;
  const std::size_t number = segment_number(std::max(from, first_held_offset()));
  if (number + 1 == segments_.size() || segment_end(number) > decided) return std::nullopt;
  return segment_end(number);
}

Result<Export> Log::plan_export(Offset from) {
  const Offset held = std::max(from, first_held_offset());
  Offset end = exportable_end(from).value();
  std::vector<AbortedTransaction> aborted = aborted_between(held, end);
  if (aborted.size() > most_aborts_exported && aborted[most_aborts_exported].first_offset > held) {
    end = aborted[most_aborts_exported].first_offset;
    aborted.resize(most_aborts_exported);
  }
  Segment& segment = *segments_[segment_number(held)];
  Inspection whole = KLOG_TRY(plan_settled_inspection(segment, 0, segment.base(), segment.size()));
  return Export{
      .base = from, .end = end, .segment = std::move(whole), .aborted = std::move(aborted), .prelude = prelude_of(end)};
}

Prelude Log::prelude_of(Offset offset) const {
  return {.start = start_, .epochs = epochs_.below(offset), .producers = settled_producers_.below(offset)};
}

Log::Untiered Log::untiered() const {
  Untiered sizes;
  for (std::size_t number = segments_.size();
       number-- > 0 && segment_end(number) > std::max(tiered_.held_end(), start_);) {
    const Segment& segment = *segments_[number];
    if (segment.base() >= tiered_.held_end()) sizes.wholly += segment.size();
    if (&segment != &active()) sizes.closed += segment.size();
  }
  return sizes;
}

}  // namespace klog::log
