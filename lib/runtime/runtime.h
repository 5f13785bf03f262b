#pragma once

#include "base/logger.h"
#include "base/random.h"
#include "runtime/clock.h"
#include "runtime/disk.h"
#include "runtime/network.h"
#include "runtime/workers.h"

namespace klog {

// All that a broker or a client knows of the outside world: the real one (EventLoop), or the simulator's.
// Its parts outlive everything that is given it.
struct Runtime {
  Clock& clock;
  Network& network;
  Disk& disk;
  Workers& workers;
  Random& random;
  Logger& logger;
};

}  // namespace klog
