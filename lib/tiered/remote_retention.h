#pragma once

#include "log/log.h"
#include "metadata/tier.h"

namespace klog::tiered {

// Where the log starts once `retention.ms` and `retention.bytes` have taken remote segments. A record that is on the
// disk too counts once. What they take beyond the tier is the log's own to decide.
Offset first_remote_to_keep(const log::Log& log, const metadata::Tier& tier, Timestamp now);

}  // namespace klog::tiered
