#include "log/epochs.h"

#include <algorithm>

namespace klog::log {

void Epochs::begin(Epoch epoch) {
  if (epoch > last()) begun_ = epoch;
}

void Epochs::truncate_to(Offset end) {
  begun_.reset();
  while (!starts_.empty() && starts_.back().offset >= end) starts_.pop_back();
}

std::optional<Epoch> Epochs::at(Offset offset, Offset log_end) const {
  if (offset > log_end) return std::nullopt;
  if (offset == log_end && begun_) return begun_;
  const auto later = std::ranges::upper_bound(starts_, offset, {}, &Start::offset);
  if (later == starts_.begin()) return std::nullopt;
  return std::prev(later)->epoch;
}

EpochEnd Epochs::end_of(Epoch epoch, Offset log_end) const {
  if (begun_ && *begun_ <= epoch) return {.epoch = *begun_, .end_offset = log_end};
  const auto later = std::ranges::upper_bound(starts_, epoch, {}, &Start::epoch);
  return {.epoch = later == starts_.begin() ? epoch : std::prev(later)->epoch,
          .end_offset = later == starts_.end() ? log_end : later->offset};
}

std::vector<Epochs::Start> Epochs::below(Offset end) const {
  return {starts_.begin(), std::ranges::lower_bound(starts_, end, {}, &Start::offset)};
}

}  // namespace klog::log
