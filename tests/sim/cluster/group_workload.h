#pragma once

#include <deque>

#include "sim/cluster/raw_member.h"

namespace klog::sim {

// A KIP-848 group on the cluster's first topic, and its promises:
//   - no coordinator ever has two owners for a partition, and no two members get one in the same epoch;
//   - an acknowledged commit stays until a later one replaces it.
class GroupWorkload {
 public:
  explicit GroupWorkload(SimCluster& cluster);

  // On a healed cluster: requires that the members come to share all partitions, check their offsets, and commit.
  Status finish();

 private:
  SimCluster& cluster_;
  GroupLedger ledger_;
  std::deque<RawMember> members_;
};

}  // namespace klog::sim
