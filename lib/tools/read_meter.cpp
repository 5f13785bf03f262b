#include "tools/read_meter.h"

#include <algorithm>

namespace klog::tools {

void ReadMeter::expect(std::span<const client::Assignment> assignments) {
  const std::scoped_lock lock{mutex_};
  for (const client::Assignment& assignment : assignments) {
    const Offset* start = std::get_if<Offset>(&assignment.start);
    if (start == nullptr || !assignment.end || *assignment.end <= *start) continue;
    remainders_[assignment.partition] = {*start, *assignment.end};
    offsets_in_all_ += *assignment.end - *start;
  }
}

void ReadMeter::passed(const client::Fetched& fetched) {
  const std::scoped_lock lock{mutex_};
  records_ += std::ssize(fetched.records);
  const Offset first = fetched.records.empty() ? fetched.next : fetched.records.front().offset;
  const auto [entry, added] = remainders_.try_emplace(fetched.partition, first, std::max(first, fetched.log_end));
  auto& [position, end] = entry->second;
  if (added) offsets_in_all_ += end - position;
  const Offset reached = std::clamp(fetched.next, position, end);
  offsets_passed_ += reached - std::exchange(position, reached);
}

text::Reading ReadMeter::reading() const {
  const std::scoped_lock lock{mutex_};
  text::Reading reading{.activity = "Reading", .records = records_};
  if (has_end_) reading.fraction = offsets_in_all_ > 0 ? text::fraction_of(offsets_passed_, offsets_in_all_) : 0;
  if (count_) reading.fraction = std::max(reading.fraction.value_or(0), text::fraction_of(records_, *count_));
  return reading;
}

}  // namespace klog::tools
