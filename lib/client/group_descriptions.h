// What coordinators say about groups.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/ids.h"

namespace klog::client {

struct GroupListing {
  std::string name;
  std::string state;          // Kafka's word, such as "Stable". An old broker's list leaves it empty.
  std::string protocol;       // "classic", or "consumer" for KIP-848.
  std::string protocol_type;  // Such as "consumer" or "connect"; empty for a group that only keeps offsets.
  NodeId coordinator{};
};

struct GroupMemberInfo {
  std::string id;
  std::optional<std::string> instance_id;
  std::string client_id;
  std::string host;
  std::set<TopicPartition> assignment;  // Empty if its members are no consumers.
};

struct GroupInfo {
  GroupListing listing;
  std::string assignor;
  std::vector<GroupMemberInfo> members;  // By id.
};

// Where a group goes on reading.
using GroupPositions = std::map<TopicPartition, Offset>;

}  // namespace klog::client
