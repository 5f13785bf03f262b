// Elections that no change of a broker sets off. Keys that name no partition are skipped.
#pragma once

#include <set>

#include "controller/decision.h"

namespace klog::controller {

// For partitions without a leader, once more of their replicas have told where their logs end.
metadata::Records retry_elections(const View& view, const std::set<metadata::PartitionKey>& keys);

// Gives each partition back to its first replica, if that is in sync.
metadata::Records restore_preferred(const View& view, const std::set<metadata::PartitionKey>& keys);

}  // namespace klog::controller
