#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/ids.h"

namespace klog::tools {

// Something that a check of a cluster found wrong, and what it is about.
struct Problem {
  std::string_view kind;  // For programs, such as "under_replicated".
  std::string message;
  std::optional<NodeId> broker;
  std::optional<TopicPartition> partition;
  std::optional<std::string> group;
  std::optional<std::int64_t> lag, free_bytes;
};

}  // namespace klog::tools
