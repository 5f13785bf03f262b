// The records inside a batch. Nothing here allocates, but for decompression.
#pragma once

#include <cstdint>
#include <iterator>
#include <optional>
#include <string_view>

#include "record/batch.h"

namespace klog::record {

// A key or a value. Null differs from empty.
using Field = std::optional<std::string_view>;

struct Header {
  std::string_view key;
  Field value;

  bool operator==(const Header&) const = default;
};

// A record's headers, still encoded: `for (Header header : record.headers)`.
class Headers {
 public:
  Headers() = default;
  // `encoded` holds exactly `count` well-formed headers.
  Headers(std::string_view encoded, std::size_t count) : encoded_{encoded}, count_{count} {}

  class Iterator {
   public:
    explicit Iterator(std::string_view encoded) : rest_{encoded} { ++*this; }
    const Header& operator*() const { return *header_; }
    void operator++();
    bool operator==(std::default_sentinel_t) const { return !header_; }

   private:
    std::string_view rest_;
    std::optional<Header> header_;
  };
  Iterator begin() const { return Iterator{encoded_}; }
  static std::default_sentinel_t end() { return {}; }

  std::size_t size() const { return count_; }
  bool empty() const { return count_ == 0; }

 private:
  std::string_view encoded_;
  std::size_t count_ = 0;
};

// Its views point into the batch, or into its reader's buffer().
struct Record {
  Offset offset{};
  Timestamp timestamp{};
  Field key, value;
  Headers headers;
};

// Walks the records of one batch, whose bytes must outlive it:
//   auto reader = KLOG_TRY(RecordReader::open(batch));
//   for (Record record; reader.next(record);) use(record);
//   KLOG_TRY(reader.status());
class RecordReader {
 public:
  // Takes a whole, plausible batch, and decompresses it if need be. The CRC is the caller's to check.
  static Result<RecordReader> open(BatchView batch);

  // False after the last record, or at a malformed one.
  bool next(Record& record);
  // Once next() has said false: `invalid_record` unless the records were well formed and as many as promised.
  Status status() const;

  // The decompressed records, for whoever wants them to outlive the reader. Empty if the batch is not compressed.
  const Bytes& buffer() const { return buffer_; }

 private:
  RecordReader(BatchView batch, Bytes buffer);

  BatchView batch_;
  Bytes buffer_;
  const char* cursor_;
  const char* end_;
  std::int32_t left_;
};

// What a control batch says when it ends a transaction.
struct Marker {
  bool commit = false;
  std::int32_t coordinator_epoch = 0;

  bool operator==(const Marker&) const = default;
};

// Takes a whole batch. Nothing for data, for other control records (KRaft's), and for a marker compacted away.
std::optional<Marker> read_marker(BatchView batch);

}  // namespace klog::record
