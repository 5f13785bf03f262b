#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace klog::metadata {

inline constexpr std::string_view offsets_topic = "__consumer_offsets";

// With "-PARTITION" it still fits a file name.
inline constexpr std::size_t max_topic_name_length = 249;

// Kafka's rules, under which a name is safe as part of a path. Fails with `invalid_topic_exception`.
Status validate_topic_name(std::string_view name);

// Metric names cannot tell '.' from '_', so no two topics may have the same folded name.
std::string fold_topic_name(std::string_view name);

}  // namespace klog::metadata
