#pragma once

#include <string>

#include "log/context.h"

namespace klog::log {

// What no batch of the log can pass. The CRC would not show if one claimed to.
struct Bounds {
  Epoch leader_epoch{};
  std::optional<Offset> end;
};

struct Salvaged {
  Offset end{};
  std::uint64_t lost_bytes = 0;
};

// Makes `to` a partition's directory with all the sound batches of the one in `from`, at their offsets. It is durable
// on return, but for its own name. Blocks.
Result<Salvaged> salvage(Context& context, TopicId topic, Bounds bounds, const std::string& from,
                         const std::string& to);

}  // namespace klog::log
