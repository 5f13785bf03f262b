#pragma once

#include <map>
#include <optional>
#include <string>

#include "log/names.h"
#include "runtime/disk.h"

namespace klog::log {

// The segment files in a partition's directory at one moment, and their sizes.
class Listing {
 public:
  static Result<Listing> of(Disk& disk, const std::string& directory);

  std::optional<std::uint64_t> size_of(SegmentFile file) const;
  // The base of the first .log that starts after `base`.
  std::optional<Offset> segment_after(Offset base) const;
  const std::map<SegmentFile, Disk::Entry>& files() const { return files_; }

 private:
  std::map<SegmentFile, Disk::Entry> files_;
};

}  // namespace klog::log
