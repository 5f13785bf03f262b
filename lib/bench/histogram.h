#pragma once

#include <cstdint>
#include <vector>

#include "base/time.h"

namespace klog::bench {

// Counts durations in constant memory, to the microsecond or to 1%, whichever is coarser.
class Histogram {
 public:
  void add(Duration duration);
  void merge(const Histogram& other);

  std::uint64_t count() const { return count_; }
  // The least duration that `fraction` of all do not exceed. It errs upwards, but never beyond max().
  Duration percentile(double fraction) const;
  Duration max() const { return max_; }

 private:
  std::vector<std::uint64_t> buckets_;
  std::uint64_t count_ = 0;
  Duration max_{};
};

}  // namespace klog::bench
