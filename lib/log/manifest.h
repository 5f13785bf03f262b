#pragma once

#include <map>
#include <set>
#include <string>

#include "log/context.h"
#include "log/state_files.h"

namespace klog::log {

// The segments that a checkpoint names. Retention and compaction take effect on disk when the checkpoint does, and the
// directory is then made to match: by a running log, or after a crash by recovery, which takes the very same steps.
class Manifest {
 public:
  explicit Manifest(const Checkpoint& checkpoint);

  bool names(const SegmentSummary& segment) const { return names(segment.base, segment.rewrites); }

  // For a running log whose checkpoint is durable. Gives the staged files that it names their final names, and removes
  // the segments below the recovery point that it does not name.
  Status enact(Context& context, const std::string& directory) const;
  // The same, and also removes the staged files that it does not name. Blocks, if there is anything to do.
  Status recover(Context& context, const std::string& directory) const;

 private:
  struct Steps;

  bool names(Offset base, std::int64_t rewrites) const;
  Result<Steps> plan(Disk& disk, const std::string& directory, bool recovering) const;

  std::map<Offset, std::int64_t> rewrites_;  // By base.
  std::set<Offset> without_aborts_;          // Rewritten segments that must not inherit an index of them.
  Offset recovery_point_;
};

}  // namespace klog::log
