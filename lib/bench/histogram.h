#pragma once

#include <cstdint>
#include <vector>

#include "base/time.h"

namespace klog::bench {

// Counts durations in constant memory, to the microsecond or to 1%, whichever is coarser.
class Histogram {
 public:
  struct Band {
    Duration limit;  // It counts what is above the limit of the band before, and at most this.
    std::uint64_t count = 0;

    bool operator==(const Band&) const = default;
  };

  void add(Duration duration);
  void merge(const Histogram& other);

  std::uint64_t count() const { return count_; }
  // The least duration that `fraction` of all do not exceed. It errs upwards, but never beyond max().
  Duration percentile(double fraction) const;
  Duration max() const { return max_; }
  // With limits that rise as 1, 2, 5, 10, from the first band that counts anything to the last.
  std::vector<Band> bands() const;

 private:
  std::vector<std::uint64_t> buckets_;
  std::uint64_t count_ = 0;
  Duration max_{};
};

}  // namespace klog::bench
