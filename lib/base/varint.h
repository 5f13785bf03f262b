// Base-128 integers, as in Protocol Buffers. Signed ones are zigzag-coded.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace klog {

constexpr std::uint64_t zigzag(std::int64_t value) {
  return (static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63);
}
constexpr std::int64_t unzigzag(std::uint64_t value) { return static_cast<std::int64_t>((value >> 1) ^ -(value & 1)); }

constexpr std::size_t uvarint_size(std::uint64_t value) {
  return (static_cast<std::size_t>(std::bit_width(value | 1)) + 6) / 7;
}
constexpr std::size_t varint_size(std::int64_t value) { return uvarint_size(zigzag(value)); }

// These write at `to`, which has room, and return the end of what they wrote.
inline char* put_uvarint(char* to, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) *to++ = static_cast<char>(value | 0x80);
  *to++ = static_cast<char>(value);
  return to;
}
inline char* put_varint(char* to, std::int64_t value) { return put_uvarint(to, zigzag(value)); }

// These advance `from`, and return false if the number is cut off by `end` or is longer than any real one.
[[nodiscard]] inline bool get_uvarint(const char*& from, const char* end, std::uint64_t& value) {
  value = 0;
  for (int shift = 0; shift < 64 && from != end; shift += 7) {
    const auto byte = static_cast<unsigned char>(*from++);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return true;
  }
  return false;
}
[[nodiscard]] inline bool get_varint(const char*& from, const char* end, std::int64_t& value) {
  std::uint64_t coded = 0;
  if (!get_uvarint(from, end, coded)) return false;
  value = unzigzag(coded);
  return true;
}

}  // namespace klog
