#pragma once

#include "devcluster/home.h"

namespace klog::console {

// Serves the console of that dev cluster on a listening socket, and returns when nobody has asked for a while.
Status serve(const devcluster::Home& home, posix::Descriptor listener);

}  // namespace klog::console
