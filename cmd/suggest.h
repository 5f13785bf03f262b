#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace klog::cmd {

// The name that `word` most likely stands for: the only one that it is the start of, or else one that it misspells.
std::optional<std::string_view> likely_meant(std::string_view word, std::span<const std::string_view> names);

}  // namespace klog::cmd
