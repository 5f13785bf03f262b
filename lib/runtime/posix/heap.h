#pragma once

#include <cstddef>

#include "runtime/clock.h"

namespace klog::posix {

// Makes malloc the pool of frame buffers. By default it hands large blocks back to the kernel as soon as they are free,
// and every frame of a megabyte costs 256 page faults. Here it keeps them, until traffic has died down.
// Threads: the loop only.
class Heap {
 public:
  // Once for the process.
  static void tune();

  explicit Heap(Clock& clock) : timer_{clock} {}

  void note_traffic(std::size_t bytes) {
    traffic_ += bytes;
    if (traffic_ >= busy_bytes && !timer_.pending()) check_later();
  }

 private:
  static constexpr std::size_t busy_bytes = 4 << 20;

  void check_later();

  Timer timer_;
  std::size_t traffic_ = 0;
};

}  // namespace klog::posix
