#include "log/tail.h"

#include <algorithm>

namespace klog::log {

std::span<const Tail::Entry> Tail::from(Offset offset) const {
  const auto is_before = [&](const Entry& entry) { return entry.batch.end_offset <= offset; };
  return {std::ranges::partition_point(entries_, is_before), entries_.end()};
}

void Tail::push(const BatchInfo& batch, Segment& segment, Bytes bytes) {
  const bool has_room = context_.tail_bytes + bytes.size() <= context_.options.max_tail_bytes;
  if (!has_room || bytes.size() > largest_batch_held) bytes = {};
  context_.tail_bytes += bytes.size();
  entries_.push_back({.batch = batch, .segment = &segment, .bytes = std::move(bytes)});
}

void Tail::settle() { release(entries_[settled_++]); }

// Waits until half of the entries can go, so that each is moved about once and nothing is allocated.
void Tail::trim(std::size_t keep) {
  if (settled_ <= keep || 2 * (settled_ - keep) < entries_.size()) return;
  const std::size_t count = settled_ - keep;
  start_ = entries_[count - 1].batch.end_offset;
  entries_.erase(entries_.begin(), entries_.begin() + static_cast<std::ptrdiff_t>(count));
  settled_ = keep;
  if (entries_.capacity() > 32 * entries_.size()) entries_.shrink_to_fit();
}

void Tail::forget_below(Offset offset) {
  KLOG_ASSERT(offset <= settled_end(), offset, settled_end());
  const std::size_t count = entries_.size() - from(offset).size();
  if (count == 0) return;
  start_ = entries_[count - 1].batch.end_offset;
  entries_.erase(entries_.begin(), entries_.begin() + static_cast<std::ptrdiff_t>(count));
  settled_ -= count;
}

void Tail::truncate_to(Offset offset) {
  KLOG_ASSERT(offset >= settled_end(), offset, settled_end());
  for (; end() > offset; entries_.pop_back()) release(entries_.back());
}

void Tail::reset(Offset start) {
  for (Entry& entry : entries_) release(entry);
  entries_.clear();
  settled_ = 0;
  start_ = start;
}

void Tail::release(Entry& entry) {
  context_.tail_bytes -= entry.bytes.size();
  entry.bytes = {};
}

}  // namespace klog::log
