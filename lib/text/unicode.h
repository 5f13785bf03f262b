#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace klog::text {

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
