#include "bench/meter.h"

#include <algorithm>

namespace klog::bench {

void Meter::begin(std::string_view activity, std::optional<std::uint64_t> records, std::optional<Duration> duration) {
  const std::scoped_lock lock{mutex_};
  activity_ = activity;
  record_limit_ = records;
  duration_ = duration;
  start_ = std::chrono::steady_clock::now();
  records_ = 0;
}

text::Reading Meter::reading() const {
  const std::scoped_lock lock{mutex_};
  const std::int64_t records = records_;
  const Duration elapsed = std::chrono::steady_clock::now() - start_;
  const double by_records = record_limit_ ? text::fraction_of(records, static_cast<std::int64_t>(*record_limit_)) : 0;
  const double by_time = duration_ ? text::fraction_of(elapsed.count(), duration_->count()) : 0;
  return {activity_, records, std::max(by_records, by_time)};
}

}  // namespace klog::bench
