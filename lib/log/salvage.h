#pragma once

#include <string>

#include "log/context.h"

namespace klog::log {

struct Salvaged {
  Offset end{};
  std::uint64_t lost_bytes = 0;
};

// Makes `to` a partition's directory with all the sound batches of the one in `from`, at their offsets. It is durable
// on return, but for its own name. Blocks.
Result<Salvaged> salvage(Context& context, TopicId topic, const std::string& from, const std::string& to);

}  // namespace klog::log
