#pragma once

#include <optional>
#include <string>

#include "log/context.h"
#include "log/state_files.h"

namespace klog::log {

// A segment's offset and time entries, worked out again from its batches.
// Threads: any one.
struct RebuiltIndex {
  // Takes in the batches from where it stopped up to position `end`.
  Status extend(const File& file, std::string_view path, Offset base, std::uint64_t end, std::int64_t interval);

  Indexer indexer;
  PerIndex<std::string> entries;
};

// The part of an index file that a checkpoint vouches for; nothing if the file no longer has it.
// Threads: any.
std::optional<std::string> read_index(Disk& disk, const std::string& path, IndexExtent extent);

// The indexes of a segment's settled batches. New entries stay in memory until a checkpoint writes them, so an append
// never touches an index file. Written ones are loaded when a read needs them, into a cache; only those of aborted
// transactions are always at hand.
// Threads: the loop only.
class SegmentIndex {
 public:
  SegmentIndex(Context& context, SegmentSummary summary) : summary_{std::move(summary)}, loaded_{context.indexes} {}

  const SegmentSummary& summary() const { return summary_; }
  // The bytes of the segment that are settled.
  std::uint64_t covered() const { return static_cast<std::uint64_t>(summary_.indexer.size); }
  Timestamp max_timestamp() const { return summary_.indexer.max_timestamp; }

  void set_first_timestamp(Timestamp time) { summary_.first_timestamp = time; }
  void add(const BatchInfo& batch, std::int64_t interval) {
    summary_.indexer.add(batch, summary_.base, interval, fresh_);
  }
  void add(const AbortedTransaction& aborted) {
    AbortEntry{.transaction = aborted}.append_to(fresh_[IndexKind::aborts]);
  }
  // No more batches will come.
  void finish();

  // These give nothing if the files must be loaded first. The entries last until the next change to any index.
  // Enough entries to find `from` and all that follows it.
  std::optional<Entries<OffsetEntry>> offsets_from(Offset from);
  // A position at or before the first record that is as late as `time`.
  std::optional<std::uint64_t> position_before(Timestamp time);
  Entries<AbortEntry> aborts() const { return {.stored = stored_aborts_, .fresh = fresh_[IndexKind::aborts]}; }

  // Takes what read_index() gave for the offsets and the times.
  void set_loaded(PerIndex<std::string> stored);
  // For an index whose files exist.
  void restore(std::string stored_aborts);
  // Takes entries for all of covered(), which the next checkpoint writes.
  void replace(RebuiltIndex rebuilt);

  bool needs_writing() const;
  const PerIndex<std::string>& unwritten() const { return fresh_; }
  // What summary() becomes when all of unwritten() is in the files.
  SegmentSummary summary_once_written() const;
  void mark_written(const PerIndex<IndexExtent>& extents);

 private:
  template <class Entry>
  std::optional<Entries<Entry>> entries(IndexKind kind);

  SegmentSummary summary_;
  PerIndex<std::string> fresh_;
  std::string stored_aborts_;
  Cache<const PerIndex<std::string>>::Slot loaded_;
  bool files_exist_ = false;
};

}  // namespace klog::log
