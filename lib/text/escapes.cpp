#include "text/escapes.h"

#include <charconv>

namespace klog::text {

char take_escaped(std::string_view& text) {
  constexpr std::string_view letters = "nrt0\\", meanings{"\n\r\t\0\\", 5};
  const auto take = [&text](std::size_t length, char meaning) {
    text.remove_prefix(length);
    return meaning;
  };
  if (text.size() >= 2 && text[0] == '\\' && letters.contains(text[1])) return take(2, meanings[letters.find(text[1])]);
  if (unsigned char byte = 0; text.size() >= 4 && text.starts_with("\\x")) {
    const char* end = text.data() + 4;
    if (std::from_chars(end - 2, end, byte, 16).ptr == end) return take(4, static_cast<char>(byte));
  }
  return take(1, text[0]);
}

std::string unescape(std::string_view text) {
  std::string bytes;
  while (!text.empty()) bytes += take_escaped(text);
  return bytes;
}

}  // namespace klog::text
