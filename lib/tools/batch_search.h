#pragma once

#include <cstdint>

#include "base/ids.h"
#include "runtime/disk.h"

namespace klog::tools {

// Finds the way back into a damaged segment: the position, from `from` on, of the first batch that matches its CRC and
// could follow `end_offset`, if that is known, in one segment. Without one it is `end`.
Result<std::uint64_t> find_sound_batch(const File& file, std::uint64_t from, std::uint64_t end,
                                       std::optional<Offset> end_offset);

}  // namespace klog::tools
