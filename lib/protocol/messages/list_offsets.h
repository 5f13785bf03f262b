// Finds the first offset at or after a time, or one of a log's ends.
#pragma once

#include "protocol/fields.h"
#include "protocol/messages/common.h"

namespace klog::protocol {

struct ListOffsetsResponse;

struct ListOffsetsRequest {
  static constexpr Api api{.name = "ListOffsets", .key = 2, .min_version = 1, .max_version = 11, .flexible_since = 6};
  using Response = ListOffsetsResponse;

  // Timestamps that name a place instead of a time.
  static constexpr Timestamp latest{-1};
  static constexpr Timestamp earliest{-2};
  static constexpr Timestamp max_timestamp{-3};            // Since version 7.
  static constexpr Timestamp earliest_local{-4};           // Since version 8.
  static constexpr Timestamp latest_tiered{-5};            // Since version 9.
  static constexpr Timestamp earliest_pending_upload{-6};  // Since version 11.

  struct Partition {
    PartitionId partition_index{};
    Epoch current_leader_epoch = none_of<Epoch>;
    Timestamp timestamp{};

    static void fields(auto& self, auto& visit) {
      visit("partition_index", self.partition_index);
      visit("current_leader_epoch", self.current_leader_epoch, Since{4});
      visit("timestamp", self.timestamp);
    }
  };

  struct Topic {
    std::string name;
    std::vector<Partition> partitions;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("partitions", self.partitions);
    }
  };

  NodeId replica_id{};  // A consumer must say -1.
  IsolationLevel isolation_level{};
  std::vector<Topic> topics;
  std::int32_t timeout_ms = 0;

  static void fields(auto& self, auto& visit) {
    visit("replica_id", self.replica_id);
    visit("isolation_level", self.isolation_level, Since{2});
    visit("topics", self.topics);
    visit("timeout_ms", self.timeout_ms, Since{10});
  }
};

struct ListOffsetsResponse {
  static constexpr Api api = ListOffsetsRequest::api;

  struct Partition {
    PartitionId partition_index{};
    ErrorCode error{};
    Timestamp timestamp = none_of<Timestamp>;
    Offset offset = none_of<Offset>;
    Epoch leader_epoch = none_of<Epoch>;

    static void fields(auto& self, auto& visit) {
      visit("partition_index", self.partition_index);
      visit("error", self.error);
      visit("timestamp", self.timestamp);
      visit("offset", self.offset);
      visit("leader_epoch", self.leader_epoch, Since{4});
    }
  };

  struct Topic {
    std::string name;
    std::vector<Partition> partitions;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("partitions", self.partitions);
    }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Topic> topics;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms, Since{2});
    visit("topics", self.topics);
  }
};

}  // namespace klog::protocol
