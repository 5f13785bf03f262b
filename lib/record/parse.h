// The one parser of a record. It is forced inline because validation runs it over every record that a broker takes,
// and the compiler then drops the fields that validation does not look at.
#pragma once

#include <cstdint>

#include "base/varint.h"
#include "record/record.h"

namespace klog::record::detail {

// Nearly every number in a record has one or two bytes. Java's consumers refuse one longer than its type allows.
template <class T>
[[gnu::always_inline]] inline bool parse_varint(const char*& from, const char* end, T& value) {
  if (from == end) [[unlikely]]
    return false;
  const std::uint64_t first = static_cast<unsigned char>(from[0]);
  if (first < 0x80) [[likely]] {
    value = static_cast<T>(unzigzag(first));
    from += 1;
    return true;
  }
  if (end - from >= 2 && static_cast<unsigned char>(from[1]) < 0x80) [[likely]] {
    value = static_cast<T>(unzigzag((first & 0x7f) | std::uint64_t{static_cast<unsigned char>(from[1])} << 7));
    from += 2;
    return true;
  }
  const char* const start = from;
  std::int64_t wide = 0;
  if (!get_varint(from, end, wide)) return false;
  value = static_cast<T>(wide);
  return value == wide && static_cast<std::size_t>(from - start) <= (sizeof(T) * 8 + 6) / 7;
}

[[gnu::always_inline]] inline bool parse_field(const char*& from, const char* end, Field& field) {
  std::int32_t length = 0;
  if (!parse_varint(from, end, length) || length < -1 || length > end - from) [[unlikely]]
    return false;
  if (length == -1) {
    field.reset();
  } else {
    field.emplace(from, static_cast<std::size_t>(length));
    from += length;
  }
  return true;
}

[[gnu::always_inline]] inline bool parse_header(const char*& from, const char* end, Header& header) {
  Field key;
  if (!parse_field(from, end, key) || !key) return false;
  header.key = *key;
  return parse_field(from, end, header.value);
}

struct RawRecord {
  std::int64_t timestamp_delta = 0;
  std::int32_t offset_delta = 0;
  Field key, value;
  Headers headers;
};

// Advances `cursor` past the record, unless it is malformed.
[[gnu::always_inline]] inline bool parse_record(const char*& cursor, const char* limit, RawRecord& record) {
  const char* from = cursor;
  std::int32_t length = 0;
  if (!parse_varint(from, limit, length) || length < 1 || length > limit - from) [[unlikely]]
    return false;
  const char* const end = from + length;
  ++from;  // Attributes, of which there are none.

  std::int32_t header_count = 0;
  if (!parse_varint(from, end, record.timestamp_delta) || !parse_varint(from, end, record.offset_delta) ||
      !parse_field(from, end, record.key) || !parse_field(from, end, record.value) ||
      !parse_varint(from, end, header_count) || header_count < 0) [[unlikely]] {
    return false;
  }
  record.headers = {{from, end}, static_cast<std::size_t>(header_count)};
  for (Header header; header_count > 0; --header_count) {
    if (!parse_header(from, end, header)) return false;
  }
  if (from != end) [[unlikely]]
    return false;
  cursor = end;
  return true;
}

// Wraps as Java does, since both numbers come from outside.
constexpr Timestamp add_delta(Timestamp base, std::int64_t delta) {
  return static_cast<Timestamp>(static_cast<std::uint64_t>(raw(base)) + static_cast<std::uint64_t>(delta));
}

}  // namespace klog::record::detail
