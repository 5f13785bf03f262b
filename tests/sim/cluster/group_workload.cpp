#include "sim/cluster/group_workload.h"

#include <algorithm>

#include "group/coordinator.h"

namespace klog::sim {
namespace {

Status check_single_owners(const Node& node) {
  if (!node.is_up() || node.broker()->groups() == nullptr) return {};
  for (const group::Shard* shard : node.broker()->groups()->shards()) {
    const group::Stored* stored = shard->stored(GroupLedger::group);
    if (stored == nullptr) continue;
    if (const auto twice = std::ranges::adjacent_find(stored->held); twice != stored->held.end()) {
      return broken("coordinator {} has two owners for partition {}", node.id(), twice->partition);
    }
  }
  return {};
}

}  // namespace

GroupWorkload::GroupWorkload(SimCluster& cluster) : cluster_{cluster} {
  cluster.add_invariant(check_single_owners);
  for (const char* name : {"member1", "member2", "member3"}) members_.emplace_back(cluster, ledger_, name);
}

Status GroupWorkload::finish() {
  for (RawMember& member : members_) member.calm_down();
  for (const RawMember& member : members_) {
    const std::int64_t before = member.rounds();
    KLOG_TRY(cluster_.await("each member of the KIP-848 group commits", [&] { return member.rounds() > before + 1; }));
  }
  return {};
}

}  // namespace klog::sim
