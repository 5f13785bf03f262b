#include "cmd/suggest.h"

#include <algorithm>

#include "base/strings.h"

namespace klog::cmd {

std::optional<std::string_view> likely_meant(std::string_view word, std::span<const std::string_view> names) {
  // Nearly any short name is within two letters of a word of one or two.
  if (word.size() - std::min(word.find_first_not_of('-'), word.size()) < 3) return std::nullopt;
  const auto is_continuation = [word](std::string_view name) { return name.starts_with(word); };
  if (std::ranges::count_if(names, is_continuation) == 1) return *std::ranges::find_if(names, is_continuation);
  return nearest(word, names);
}

}  // namespace klog::cmd
