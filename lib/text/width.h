// How much room text takes on a terminal. The text is UTF-8 without control characters, as printable() gives it.
// Threads: any.
#pragma once

#include <string_view>
#include <vector>

namespace klog::text {

// In columns: two for an East Asian character or an emoji, none for a combining mark.
std::size_t display_width(std::string_view text);

// Lines of at most `width` columns, broken at a blank or after a comma where there is one, and never inside a
// character. There is always a line, and one that is a single character may be too wide.
std::vector<std::string_view> wrap_to_width(std::string_view text, std::size_t width);

}  // namespace klog::text
