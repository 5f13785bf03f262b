// Java's .properties text, as people really save it.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "base/result.h"

namespace klog::config {

using Properties = std::map<std::string, std::string, std::less<>>;

inline constexpr std::size_t max_properties_size = std::size_t{1} << 20;

// Follows java.util.Properties: `=`, `:` or blanks after the key, `#` and `!` comments, backslash escapes and continued
// lines, and the last value of a repeated key. Beyond Java, it drops a byte order mark and the blanks after a value,
// reads UTF-8, and adds up the values of a repeated sasl.static.users. An error names the line.
Result<Properties> parse_properties(std::string_view text);

// Text that parse_properties() reads back as it was.
std::string format_properties(const Properties& properties);

}  // namespace klog::config
