#pragma once

#include <mutex>
#include <vector>

#include "base/callback.h"
#include "runtime/posix/descriptor.h"

namespace klog::posix {

// How other threads reach the loop. A burst of tasks wakes it once.
// Threads: any may post and wake; the loop takes.
class Mailbox {
 public:
  // `bell` is an eventfd that does not block.
  explicit Mailbox(Descriptor bell) : bell_{std::move(bell)} {}

  void post(Callback<> task);
  void wake();

  // Readable while there may be something to take.
  const Descriptor& bell() const { return bell_; }
  std::vector<Callback<>> take();

 private:
  Descriptor bell_;
  std::mutex mutex_;
  std::vector<Callback<>> tasks_;
};

}  // namespace klog::posix
