// As much XML as S3's answers need: elements that do not nest inside their namesakes, and no CDATA or comments.
// Any bytes are safe, and take linear time.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace klog::tiered::stores::xml {

// What stands between the tags of each `name`, at any depth. One that is not closed is left out.
std::vector<std::string_view> elements(std::string_view document, std::string_view name);
// The first of those with its entities decoded, or nothing.
std::string text(std::string_view document, std::string_view name);
std::string escape(std::string_view text);

}  // namespace klog::tiered::stores::xml
