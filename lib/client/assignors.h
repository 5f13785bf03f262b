// How the leader of a group shares its partitions out. Other clients' members may lead next, and take the same input.
//
//   range               Each topic by itself, in runs, so that topics of one size are split in the same way.
//   round_robin         All partitions in turn.
//   sticky              As evenly, but partitions stay where they were if the balance allows it.
//   cooperative_sticky  The same, but a partition that changes hands goes to nobody until its owner has let it go.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/consumer_protocol.h"
#include "client/settings.h"

namespace klog::client {

// As JoinGroup has it.
std::string_view wire_name_of(Assignor assignor);
// A list of those names, of "round-robin", or of the Java client's classes.
Result<std::vector<Assignor>> parse_assignors(std::string_view list);

struct GroupMember {
  std::string id;
  std::optional<std::string> instance_id;
  MemberSubscription subscription;
};

// What a member that last got `memory` puts into its subscription.
Bytes user_data_for(Assignor assignor, const StickyMemory& memory);

using PartitionCounts = std::map<std::string, std::size_t>;  // By topic.
using Shares = std::map<std::string, PartitionSet>;          // By member id.

// Every member gets a share, if only an empty one.
Shares share_out(Assignor assignor, std::vector<GroupMember> members, const PartitionCounts& topics);

}  // namespace klog::client
