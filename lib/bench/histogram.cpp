#include "bench/histogram.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace klog::bench {
namespace {

// A bucket is a tiny floating-point number: a value's top eight bits, and how far they were shifted down.
constexpr std::size_t buckets_per_doubling = 128;

std::size_t bucket_of(std::uint64_t micros) {
  const auto shift = static_cast<std::size_t>(std::bit_width(micros / (2 * buckets_per_doubling)));
  return shift * buckets_per_doubling + (micros >> shift);
}

std::uint64_t top_of(std::size_t bucket) {
  const std::size_t shift = std::max<std::size_t>(bucket / buckets_per_doubling, 1) - 1;
  return ((bucket - shift * buckets_per_doubling + 1) << shift) - 1;
}

std::uint64_t next_round_number(std::uint64_t number) {
  std::uint64_t digit = number;
  while (digit >= 10) digit /= 10;
  return digit == 2 ? number / 2 * 5 : number * 2;
}

}  // namespace

void Histogram::add(Duration duration) {
  const std::size_t bucket = bucket_of(static_cast<std::uint64_t>(std::max(duration, Duration{}) / 1us));
  if (bucket >= buckets_.size()) buckets_.resize(bucket + 1);
  ++buckets_[bucket];
  ++count_;
  max_ = std::max(max_, duration);
}

void Histogram::merge(const Histogram& other) {
  buckets_.resize(std::max(buckets_.size(), other.buckets_.size()));
  for (std::size_t i = 0; i < other.buckets_.size(); ++i) buckets_[i] += other.buckets_[i];
  count_ += other.count_;
  max_ = std::max(max_, other.max_);
}

Duration Histogram::percentile(double fraction) const {
  const auto rank = static_cast<std::uint64_t>(std::ceil(fraction * static_cast<double>(count_)));
  std::uint64_t seen = 0;
  for (std::size_t bucket = 0; bucket < buckets_.size(); ++bucket) {
    seen += buckets_[bucket];
    if (seen > 0 && seen >= rank) return std::min<Duration>(static_cast<std::int64_t>(top_of(bucket)) * 1us, max_);
  }
  return max_;
}

std::vector<Histogram::Band> Histogram::bands() const {
  std::vector<Band> bands;
  std::size_t bucket = 0;
  for (std::uint64_t micros = 1; bucket < buckets_.size(); micros = next_round_number(micros)) {
    Band band{.limit = static_cast<std::int64_t>(micros) * 1us};
    for (; bucket < std::min(bucket_of(micros) + 1, buckets_.size()); ++bucket) band.count += buckets_[bucket];
    if (band.count > 0 || !bands.empty()) bands.push_back(band);
  }
  return bands;
}

}  // namespace klog::bench
