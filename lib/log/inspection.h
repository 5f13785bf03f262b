#pragma once

#include <memory>
#include <string>

#include "log/epochs.h"
#include "runtime/disk.h"

namespace klog::log {

// Checks batches that have been at rest against their CRCs, and against what the log knows of the offsets and epochs
// that a CRC leaves out. It owns its inputs, so it can run on a worker.
struct Inspection {
  // Damage is `corrupt_message`. Either way `position` and `next` are then past the batches that were found sound.
  Status run();

  std::shared_ptr<File> file;
  std::string path;
  Offset base{}, end{};  // Of the segment.
  std::uint64_t size = 0;
  bool gapless = false;
  Epochs epochs;

  std::uint64_t position = 0;  // Of the batch that holds `next`, or follows it after a gap.
  Offset next{};
  std::uint64_t stop = 0;         // It checks the batches that start before this.
  bool leaves_straddler = false;  // But not one that ends after it, unless that is the first.

 private:
  Status walk();
};

}  // namespace klog::log
