// Where an epoch ends in the leader's log, by which a consumer notices truncation.
#pragma once

#include "protocol/fields.h"

namespace klog::protocol {

struct OffsetForLeaderEpochResponse;

struct OffsetForLeaderEpochRequest {
  static constexpr Api api{
      .name = "OffsetForLeaderEpoch", .key = 23, .min_version = 2, .max_version = 4, .flexible_since = 4};
  using Response = OffsetForLeaderEpochResponse;

  struct Partition {
    PartitionId partition{};
    Epoch current_leader_epoch = none_of<Epoch>;
    Epoch leader_epoch{};

    static void fields(auto& self, auto& visit) {
      visit("partition", self.partition);
      visit("current_leader_epoch", self.current_leader_epoch);
      visit("leader_epoch", self.leader_epoch);
    }
  };

  struct Topic {
    std::string topic;
    std::vector<Partition> partitions;

    static void fields(auto& self, auto& visit) {
      visit("topic", self.topic);
      visit("partitions", self.partitions);
    }
  };

  NodeId replica_id = NodeId{-2};  // -1 is a consumer, -2 a debugging tool.
  std::vector<Topic> topics;

  static void fields(auto& self, auto& visit) {
    visit("replica_id", self.replica_id, Since{3});
    visit("topics", self.topics);
  }
};

struct OffsetForLeaderEpochResponse {
  static constexpr Api api = OffsetForLeaderEpochRequest::api;

  struct Partition {
    ErrorCode error{};
    PartitionId partition{};
    Epoch leader_epoch = none_of<Epoch>;
    Offset end_offset = none_of<Offset>;

    static void fields(auto& self, auto& visit) {
      visit("error", self.error);
      visit("partition", self.partition);
      visit("leader_epoch", self.leader_epoch);
      visit("end_offset", self.end_offset);
    }
  };

  struct Topic {
    std::string topic;
    std::vector<Partition> partitions;

    static void fields(auto& self, auto& visit) {
      visit("topic", self.topic);
      visit("partitions", self.partitions);
    }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Topic> topics;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("topics", self.topics);
  }
};

}  // namespace klog::protocol
