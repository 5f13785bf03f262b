// Backslash escapes in flags, for bytes that are awkward to get past a shell: \n \r \t \0 \\ and \xNN.
#pragma once

#include <string>
#include <string_view>

namespace klog::text {

// Takes one escape or one plain byte off the front of `text`, which is not empty. Any other backslash is plain.
char take_escaped(std::string_view& text);

std::string unescape(std::string_view text);

}  // namespace klog::text
