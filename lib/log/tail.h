#pragma once

#include <span>
#include <vector>

#include "log/batch_info.h"
#include "log/context.h"

namespace klog::log {

class Segment;

// The newest batches of a log, so that reading them, committing them and cutting them off need no search of a file.
// A batch is *settled* once it has gone into the indexes and the state that checkpoints save, which is when the high
// watermark passes it. The tail has every unsettled batch, and a few settled ones for consumers that keep up.
class Tail {
 public:
  // Larger ones go to followers by sendfile, which costs less than a copy from memory.
  static constexpr std::size_t largest_batch_held = 64 << 10;

  struct Entry {
    BatchInfo batch;
    Segment* segment;
    Bytes bytes;  // Only of a leader's small batch, until it is settled, and while the Store has room.
  };

  explicit Tail(Context& context) : context_{context} {}
  Tail(const Tail&) = delete;
  Tail& operator=(const Tail&) = delete;
  ~Tail() { reset(start_); }

  // The entries are all the batches that end after this offset.
  Offset start() const { return start_; }
  Offset settled_end() const { return settled_ == 0 ? start_ : entries_[settled_ - 1].batch.end_offset; }
  Offset end() const { return entries_.empty() ? start_ : entries_.back().batch.end_offset; }
  std::span<const Entry> unsettled() const { return std::span{entries_}.subspan(settled_); }
  // From the batch that holds `offset` on.
  std::span<const Entry> from(Offset offset) const;

  void push(const BatchInfo& batch, Segment& segment, Bytes bytes);
  // Moves the first unsettled batch over.
  void settle();
  // May forget settled batches, but not the last `keep`.
  void trim(std::size_t keep);
  // Forgets the batches that end by `offset`, which must be settled.
  void forget_below(Offset offset);
  // Removes the batches that end after `offset`, which must be unsettled.
  void truncate_to(Offset offset);
  void reset(Offset start);

 private:
  void release(Entry& entry);

  Context& context_;
  std::vector<Entry> entries_;
  std::size_t settled_ = 0;
  Offset start_{};
};

}  // namespace klog::log
