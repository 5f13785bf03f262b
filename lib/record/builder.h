#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "base/bytes.h"
#include "record/record.h"

namespace klog::record {

// Encodes records straight into the buffer that becomes the batch.
// Threads: one at a time; it may be moved to a worker to finish().
class BatchBuilder {
 public:
  // Room for a batch of `expected_size` bytes is taken at the first append, and doubles when it runs out.
  explicit BatchBuilder(std::size_t expected_size = 1024) : expected_size_{expected_size} {}

  // Adds a record unless that would take size() past `max_size`. The first record is always taken.
  bool try_append(std::size_t max_size, Timestamp timestamp, Field key, Field value,
                  std::span<const Header> headers = {});
  void append(Timestamp timestamp, Field key, Field value, std::span<const Header> headers = {}) {
    try_append(SIZE_MAX, timestamp, key, value, headers);
  }

  bool empty() const { return count_ == 0; }
  std::int32_t record_count() const { return count_; }
  // Of the batch so far, header included, before compression.
  std::size_t size() const { return size_; }

  // The batch, which must have a record, at offset 0. The builder is empty again.
  // For a retry under another id, epoch or sequence, see stamp_producer().
  Bytes finish(Codec codec = Codec::none, const ProducerStamp& producer = {});

 private:
  char* extend(std::size_t count);

  Bytes buffer_;
  std::size_t expected_size_;
  std::size_t size_ = header_size;
  std::int32_t count_ = 0;
  Timestamp base_timestamp_{}, max_timestamp_{};
};

// Makes a batch of some of another's records. Its offsets, sequence numbers, epoch and codec stay as they were.
// The original must outlive it.
class BatchRewriter {
 public:
  // `horizon` is when the batch's tombstones, or its marker, may go.
  BatchRewriter(BatchView original, std::optional<Timestamp> horizon);

  // Takes records of the original, in order.
  void keep(const Record& record);
  // With no record, it is a bare header. Data comes out as no part of any transaction, so keep only what is committed.
  Bytes finish() const;

 private:
  BatchView original_;
  std::optional<Timestamp> horizon_;
  Timestamp base_timestamp_, max_timestamp_ = none_of<Timestamp>;
  std::string records_;
  std::int32_t count_ = 0;
};

// The control batch that ends a producer's transaction, at offset 0.
Bytes build_marker(ProducerId producer, ProducerEpoch epoch, Marker marker, Timestamp now);

}  // namespace klog::record
