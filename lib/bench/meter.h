#pragma once

#include <atomic>
#include <mutex>

#include "base/time.h"
#include "text/progress.h"

namespace klog::bench {

// How far the current part of a benchmark has come.
// Threads: any.
class Meter {
 public:
  // The part ends after `records` or `duration`, whichever comes first.
  void begin(std::string_view activity, std::optional<std::uint64_t> records, std::optional<Duration> duration);
  void add(std::size_t records) { records_.fetch_add(static_cast<std::int64_t>(records), std::memory_order_relaxed); }
  // It has no activity before the first part.
  text::Reading reading() const;

 private:
  std::atomic<std::int64_t> records_ = 0;
  mutable std::mutex mutex_;  // For what follows.
  std::string_view activity_;
  std::optional<std::uint64_t> record_limit_;
  std::optional<Duration> duration_;
  Instant start_;
};

}  // namespace klog::bench
