// What the voters' journals say about a quorum. A broker that cannot join one answers no question, so it is not asked.
#pragma once

#include "devcluster/home.h"

namespace klog::devcluster {

// Fails, with the way out, if voters have lost their data and the sound brokers can therefore elect no controller.
// It only reads, and passes if it cannot tell.
Status check_voters(const Home& home, const ClusterStatus& status);

}  // namespace klog::devcluster
