#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "client/producer.h"
#include "text/record_object.h"
#include "text/splitter.h"

namespace klog::text {

// How bytes become records. What is set here overrides the fields of a record object.
struct InputFormat {
  Framing framing = Framing::lines;
  std::string delimiter;
  bool keep_empty = false;     // Else empty lines and empty delimited pieces are skipped.
  bool empty_is_null = false;  // An empty value becomes a tombstone.
  // At most one of these three.
  std::optional<std::string> key;
  std::optional<std::string> key_separator;  // The key comes before its first occurrence, if there is one.
  std::optional<std::string> key_field;      // The value is a JSON object, and this field of it is the key.
  std::vector<std::pair<std::string, std::string>> headers;  // They replace a record's own headers of the same name.
  std::optional<PartitionId> partition;
  bool repartition = false;  // Ignore the partitions of record objects.
};

// What was odd about some input, though it could be sent.
struct Oddities {
  std::int64_t skipped_empty = 0;
  std::int64_t lacking_separator = 0;
  bool only_cr_ends = false;    // It was a single line with carriage returns, which were probably meant to end lines.
  bool unmarked_utf16 = false;  // Every second byte of its first line was zero.

  void add(const Oddities& other);
};

// Turns one input, block by block, into records, each as soon as its last byte has come. The format must outlive it.
class InputParser {
 public:
  explicit InputParser(const InputFormat& format);

  // Replaces records() with those that `block` completes. After an error, which is `invalid_input` and final, they
  // are the ones before it, and line() says where it is.
  Status parse(std::string_view block, bool last);
  // Valid until the next parse(). Each one's token is the line on which it began.
  std::span<client::OutgoingRecord> records() { return records_; }

  std::uint64_t line() const { return splitter_.line(); }
  const Oddities& oddities() const { return oddities_; }

 private:
  Status add_record(std::string_view piece);
  Status set_key(client::OutgoingRecord& record);
  Result<record::Field> key_from_field(record::Field value);
  std::span<const record::Header> merge_headers(std::span<const record::Header> own);

  const InputFormat& format_;
  std::vector<record::Header> headers_;
  Splitter splitter_;
  RecordObjectReader objects_;
  std::vector<client::OutgoingRecord> records_;
  Oddities oddities_;
};

}  // namespace klog::text
