#include "text/width.h"

#include <algorithm>
#include <clocale>
#include <cwchar>

#include "base/strings.h"

namespace klog::text {
namespace {

struct Glyph {
  std::size_t bytes = 1;
  std::size_t columns = 1;
};

// The C library knows the widths, but tells them only under a UTF-8 locale, which the user's need not be.
std::size_t columns_of(std::string_view character) {
  static const locale_t utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = ::uselocale(utf8);
  wchar_t wide = 0;
  std::mbstate_t state{};
  const bool known = std::mbrtowc(&wide, character.data(), character.size(), &state) == character.size();
  const int columns = known ? ::wcwidth(wide) : -1;
  ::uselocale(before);
  return columns < 0 ? 1 : static_cast<std::size_t>(columns);
}

Glyph first_glyph(std::string_view text) {
  const std::size_t bytes = utf8_length(text);
  return bytes > 1 ? Glyph{bytes, columns_of(text.substr(0, bytes))} : Glyph{};
}

// The bytes of the longest start of `text` that fits, or else of its first character.
std::size_t fitting_length(std::string_view text, std::size_t width) {
  std::size_t length = 0;
  for (std::size_t used = 0; length < text.size();) {
    const Glyph glyph = first_glyph(text.substr(length));
    if (used > 0 && glyph.columns > 0 && used + glyph.columns > width) break;
    used += glyph.columns;
    length += glyph.bytes;
  }
  return length;
}

}  // namespace

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const Glyph glyph = first_glyph(text);
    width += glyph.columns;
    text.remove_prefix(glyph.bytes);
  }
  return width;
}

std::vector<std::string_view> wrap_to_width(std::string_view text, std::size_t width) {
  std::vector<std::string_view> lines;
  do {
    std::size_t length = fitting_length(text, width);
    if (length < text.size() && text[length] != ' ') {
      const std::size_t pause = text.find_last_of(" ,", length - 1);
      if (pause != std::string_view::npos && pause > 0) length = text[pause] == ',' ? pause + 1 : pause;
    }
    lines.push_back(text.substr(0, length));
    text.remove_prefix(std::min(text.find_first_not_of(' ', length), text.size()));
  } while (!text.empty());
  return lines;
}

}  // namespace klog::text
