#pragma once

#include <string_view>

namespace klog::group {

// The compacted topic that holds every group and its offsets.
inline constexpr std::string_view offsets_topic = "__consumer_offsets";

}  // namespace klog::group
