#include "metadata/topic_name.h"

#include <algorithm>

#include "base/strings.h"

namespace klog::metadata {

Status validate_topic_name(std::string_view name) {
  const auto refuse = [&](std::string_view fault) {
    return fail(ErrorCode::invalid_topic_exception, fmt::format("topic name {} {}", quote(name), fault),
                fmt::format("use 1 to {} ASCII letters, digits, '.', '_' and '-'", max_topic_name_length));
  };
  if (name.empty()) return refuse("is empty");
  if (name == "." || name == "..") return refuse("would name a directory");
  if (name.size() > max_topic_name_length) return refuse(fmt::format("has {} characters", name.size()));
  if (!is_made_of(name, "._-")) return refuse("has a character that is not allowed");
  return {};
}

std::string fold_topic_name(std::string_view name) {
  std::string folded{name};
  std::ranges::replace(folded, '.', '_');
  return folded;
}

}  // namespace klog::metadata
