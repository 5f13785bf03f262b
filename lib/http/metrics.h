#pragma once

#include <string>

#include "broker/broker.h"

namespace klog::http {

// The body of /metrics, which docs/operations.md explains. `space` is that of the data directory.
// Threads: the broker's loop only.
std::string metrics_of(broker::Broker& node, const Result<Disk::Space>& space);

}  // namespace klog::http
