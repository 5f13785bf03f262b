// What a cluster says about itself.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/ids.h"
#include "base/result.h"
#include "base/uuid.h"
#include "protocol/messages/common.h"

namespace klog::client {

struct BrokerInfo {
  NodeId id{};
  Address address;
  std::optional<std::string> rack;
};

struct ClusterInfo {
  std::string id;
  std::vector<BrokerInfo> brokers;  // The live ones, by id.
};

struct PartitionInfo {
  PartitionId id{};
  std::optional<NodeId> leader;
  std::optional<Epoch> leader_epoch;
  std::vector<NodeId> replicas, isr, offline_replicas;
};

struct TopicInfo {
  std::string name;
  TopicId id;
  bool internal = false;
  std::vector<PartitionInfo> partitions;  // By id, from 0.
};

// A directory in which a broker keeps logs.
struct LogDirInfo {
  std::string path;
  bool failed = false;
  std::optional<std::int64_t> total_bytes, free_bytes;  // Of its file system. Older brokers do not tell.
  std::map<TopicPartition, std::int64_t> sizes;
};
using LogDirsByBroker = std::map<NodeId, Result<std::vector<LogDirInfo>>>;

// Where a tiered partition's records are kept, as its leader says.
struct TierInfo {
  Offset local_start{};
  std::int64_t local_bytes = 0, remote_bytes = 0;
  std::int64_t pending_bytes = 0;
  std::optional<std::string> backlog;  // Why uploads are behind, if they are.
};
using Tiers = std::map<TopicPartition, TierInfo>;

// The Raft quorum that holds the metadata.
struct QuorumInfo {
  struct Member {
    NodeId id{};
    std::optional<Offset> end_offset;
    std::optional<Timestamp> last_heard;  // By the leader, on its clock.
    Uuid directory;
  };
  std::optional<NodeId> leader;  // The active controller.
  Epoch epoch{};
  Offset high_watermark{};
  std::vector<Member> voters, observers;
};

// A partition whose replicas are being reassigned. `replicas` holds those of the other two.
struct MoveInfo {
  std::vector<NodeId> replicas, adding, removing;
};
using Moves = std::map<TopicPartition, MoveInfo>;
// The replicas that each partition is to have, the preferred leader first. Nothing cancels its move.
using MoveTargets = std::map<TopicPartition, std::optional<std::vector<NodeId>>>;

// For each user, the iterations of each credential.
using UserInfos = std::map<std::string, std::map<protocol::ScramMechanism, std::int32_t>>;

}  // namespace klog::client
