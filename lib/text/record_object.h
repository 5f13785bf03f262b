// Records from JSON. A record object is what `klog consume --json`, `kcat -J`, rpk or kcl prints for one record.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "client/producer.h"

namespace klog::text {

// Takes JSON that was found valid. What it gives points into that text, or into the reader until clear().
// Errors are `invalid_input`.
class RecordObjectReader {
 public:
  // Refuses a field that none of those tools writes, so that a user's own JSON is never taken for a record.
  Result<client::OutgoingRecord> read(std::string_view object);

  // The bytes of a top-level field of any object: a string's content, null, or else the JSON text.
  Result<record::Field> read_field(std::string_view object, std::string_view name);

  // Keeps headers until clear().
  std::span<const record::Header> keep(std::vector<record::Header> headers);
  void clear();

 private:
  Result<record::Field> bytes_of(std::string_view value);
  Result<record::Field> bytes_of_base64(std::string_view name, std::string_view value);
  Result<std::string_view> string_of(std::string_view string);
  Result<std::span<const record::Header>> headers_of(std::string_view value);
  Status add_listed_headers(std::string_view array, std::vector<record::Header>& headers);
  Status add_mapped_headers(std::string_view object, std::vector<record::Header>& headers);
  Result<record::Header> header_of(std::string_view object);

  std::deque<std::string> strings_;
  std::deque<std::vector<record::Header>> headers_;
};

}  // namespace klog::text
