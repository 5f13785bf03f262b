#pragma once

#include "sim/cluster/node.h"

namespace klog::sim {

// Holds an event, at the moment when a node tells it, to these invariants:
//   - it is one printable line, and its details are JSON;
//   - what it says of a leader or an ISR is what that node has seen committed.
Status check_event(const Node& teller, const Event& event);

}  // namespace klog::sim
