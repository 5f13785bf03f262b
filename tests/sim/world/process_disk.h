#pragma once

#include <memory>

#include "runtime/disk.h"

namespace klog::sim {

class Process;

// The host's FileSystem as one process sees it. Once that is dead it can still read, and every change fails.
std::unique_ptr<Disk> make_disk(Process& process);

}  // namespace klog::sim
