#pragma once

#include <vector>

#include "client/channel.h"
#include "client/offsets.h"

namespace klog::client {

struct OffsetLookup {
  OffsetQuery query;
  std::optional<Epoch> leader_epoch;  // A leader with another epoch refuses.
};
using FoundOffsets = std::vector<Result<std::optional<Offset>>>;

// One attempt at one leader, with a result for each lookup. No partition may come twice.
void look_up_offsets(Channel& leader, const Settings& settings, std::vector<OffsetLookup> lookups,
                     Callback<FoundOffsets> done);

}  // namespace klog::client
