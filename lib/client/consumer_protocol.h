// What the members of a classic group of type "consumer" tell each other. To the coordinator these are only bytes.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/ids.h"
#include "base/result.h"
#include "protocol/fields.h"
#include "protocol/messages/join_group.h"

namespace klog::client {

using protocol::consumer_protocol_type;
inline constexpr protocol::Version consumer_protocol_version = 3;

using PartitionSet = std::set<TopicPartition>;

// A member's metadata in JoinGroup.
struct MemberSubscription {
  std::set<std::string> topics;
  Bytes user_data;                       // The assignor's. Null reads as empty.
  PartitionSet owned;                    // From version 1: what it goes on reading while the group rebalances.
  std::optional<Generation> generation;  // From version 2: in which it got those.
  std::optional<std::string> rack;       // From version 3.

  bool operator==(const MemberSubscription&) const = default;
};

// A member's share in SyncGroup.
struct MemberAssignment {
  PartitionSet partitions;
  Bytes user_data;

  bool operator==(const MemberAssignment&) const = default;
};

// The user data of the sticky assignor, whose members own nothing while they join.
struct StickyMemory {
  PartitionSet partitions;
  std::optional<Generation> generation;

  bool operator==(const StickyMemory&) const = default;
};

Bytes encode_subscription(const MemberSubscription& subscription,
                          protocol::Version version = consumer_protocol_version);
Bytes encode_assignment(const MemberAssignment& assignment, protocol::Version version = consumer_protocol_version);
Bytes encode_sticky_memory(const StickyMemory& memory);

// Later versions only add fields at the end, which are skipped. Anything else that is amiss is `corrupt_message`.
Result<MemberSubscription> decode_subscription(const Bytes& bytes);
// No bytes at all, which is what a member has until its leader has spoken, are an empty assignment.
Result<MemberAssignment> decode_assignment(const Bytes& bytes);
Result<StickyMemory> decode_sticky_memory(const Bytes& bytes);

}  // namespace klog::client
