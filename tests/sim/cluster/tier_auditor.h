#pragma once

#include <map>

#include "sim/cluster/auditor.h"
#include "sim/cluster/faulty_store.h"

namespace klog::sim {

// Holds the tiers of all partitions, as any node has replayed them, and the store to these invariants:
//   - a segment is recorded only when both its objects are there, and all in it is committed and decided;
//   - no object is deleted or written over while the newest tier names it;
//   - no replica has dropped records from its disk that are neither deleted nor recorded as uploaded.
class TierAuditor {
 public:
  explicit TierAuditor(const FaultyStore& store) : store_{store} {}

  Status inspect(const Node& node, const Auditor& partition);
  Status check_loss(const std::string& object) const;
  // The newest that any node has replayed.
  const metadata::Tier& tier(metadata::PartitionKey key) { return watched_[key].tier; }
  std::int64_t uploads() const { return uploads_; }

 private:
  struct Watched {
    metadata::Tier tier;
    Offset start{}, decided{};  // The highest start and last stable offset of any replica.
    bool is_deleted = false;
  };

  const FaultyStore& store_;
  std::map<metadata::PartitionKey, Watched> watched_;
  std::int64_t uploads_ = 0;
};

}  // namespace klog::sim
