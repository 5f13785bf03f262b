// The assignors that run in the broker, for KIP-848. Each gives every partition of a subscribed topic to one
// subscriber.
#pragma once

#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "group/stored.h"

namespace klog::group {

struct Subscriber {
  std::string_view name;     // Its instance id if it has one, so that a restart keeps its place in the order.
  std::set<TopicId> topics;  // All are in the PartitionCounts.
  Partitions previous;       // Its last target.
};
using PartitionCounts = std::map<TopicId, std::int32_t>;

// These give a target for each subscriber, in the order in which they came.

// Evens out the numbers of partitions as far as subscriptions allow, and moves few.
std::vector<Partitions> assign_uniformly(const std::vector<Subscriber>& subscribers, const PartitionCounts& counts);
// Cuts each topic into ranges, so that like topics have like-numbered partitions on the same member.
std::vector<Partitions> assign_ranges(const std::vector<Subscriber>& subscribers, const PartitionCounts& counts);

}  // namespace klog::group
