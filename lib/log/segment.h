#pragma once

#include <memory>
#include <optional>
#include <string>

#include "log/context.h"
#include "log/segment_index.h"

namespace klog::log {

// One .log file, opened when it is needed, and its indexes.
// Threads: the loop only.
class Segment {
 public:
  // Whole batches that lie next to each other.
  struct Run {
    std::uint64_t position = 0;
    std::size_t length = 0;
    Offset end_offset{};
    bool limited_by_size = false;
  };

  Segment(Context& context, std::string_view directory, SegmentSummary summary);

  Offset base() const { return index_.summary().base; }
  // Of its batches. During recovery the file may be longer.
  std::uint64_t size() const { return size_; }
  SegmentIndex& index() { return index_; }
  const SegmentIndex& index() const { return index_; }
  const std::string& path() const { return path_; }
  std::string path_of(IndexKind kind) const;
  // Whether its files have their staged names, as a rewritten segment's do until a checkpoint names it.
  void set_staged(bool staged);

  Result<std::shared_ptr<File>> file() { return open(Disk::Open::existing); }
  // Whoever holds the file keeps it open.
  void close() { file_.reset(); }
  Status create();
  // Writes bytes that become part of the segment with grow(). A write that fails is taken back.
  Status write(std::string_view bytes);
  void grow(std::size_t bytes, Timestamp now);
  // Whether this run checked all from `position` on within the last minute or two. Other bytes have been at rest.
  bool is_fresh(std::uint64_t position, Timestamp now) const;
  Status truncate(std::uint64_t size);

  // The settled batches that `request` asks for and that end by `limit`. The segment must hold `request.from`.
  // They all end by `settled_end`, unless they are damaged.
  Result<Run> locate(const Entries<OffsetEntry>& offsets, const ReadRequest& request, Offset limit, Offset settled_end);

  // Why loading the index failed, for the read that comes back to ask.
  std::optional<Error> load_failure;

 private:
  // All from `position` on came at `time` or later.
  struct Mark {
    std::uint64_t position = 0;
    Timestamp time{};
  };

  Result<std::shared_ptr<File>> open(Disk::Open mode);

  Context& context_;
  std::string stem_, staging_;  // What comes before and after the suffix of each file.
  std::string path_;
  SegmentIndex index_;
  std::uint64_t size_;
  Mark earlier_, latest_;
  Cache<File>::Slot file_;
};

}  // namespace klog::log
