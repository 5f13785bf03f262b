#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace klog::text {

constexpr bool is_high_surrogate(char32_t unit) { return unit >= 0xd800 && unit < 0xdc00; }

// The character of a UTF-16 pair; `high` itself, which is no character, if `low` is not a second half.
constexpr char32_t join_surrogates(char32_t high, char32_t low) {
  return low >= 0xdc00 && low < 0xe000 ? 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00) : high;
}

// False, with nothing appended, if `point` is no character.
bool append_utf8(std::string& out, char32_t point);

// Reads a text that comes in blocks. A byte order mark at its start is dropped, and if it tells of UTF-16 or UTF-32
// the rest becomes UTF-8. Without one, the bytes pass as they are.
class TextDecoder {
 public:
  // Appends to `out` all that can be decoded so far; on an error, all that comes before the fault.
  Status decode(std::string_view block, bool last, std::string& out);

 private:
  void read_mark(bool last);
  Status convert(std::string& out);
  char32_t unit_at(std::size_t position) const;

  std::string held_;           // Part of a mark or of a character.
  std::size_t unit_size_ = 0;  // 1, 2 or 4 bytes; 0 until the mark is known.
  bool big_endian_ = false;
};

}  // namespace klog::text
