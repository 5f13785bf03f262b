#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace klog {

// RFC 4648's standard alphabet, padded.
std::string encode_base64(std::string_view bytes);
// Takes the standard or the URL-safe alphabet, padded or not.
std::optional<std::string> decode_base64(std::string_view text);

}  // namespace klog
