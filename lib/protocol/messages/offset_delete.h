// Forgets a group's positions in topics that it no longer subscribes to.
#pragma once

#include "protocol/messages/common.h"

namespace klog::protocol {

struct OffsetDeleteResponse;

struct OffsetDeleteRequest {
  static constexpr Api api{
      .name = "OffsetDelete", .key = 47, .min_version = 0, .max_version = 0, .flexible_since = newest_version};
  using Response = OffsetDeleteResponse;

  struct Partition {
    PartitionId partition_index{};

    static void fields(auto& self, auto& visit) { visit("partition_index", self.partition_index); }
  };
  struct Topic {
    std::string name;
    std::vector<Partition> partitions;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("partitions", self.partitions);
    }
  };

  std::string group_id;
  std::vector<Topic> topics;

  static void fields(auto& self, auto& visit) {
    visit("group_id", self.group_id);
    visit("topics", self.topics);
  }
};

struct OffsetDeleteResponse {
  static constexpr Api api = OffsetDeleteRequest::api;

  struct Partition {
    PartitionId partition_index{};
    ErrorCode error{};

    static void fields(auto& self, auto& visit) {
      visit("partition_index", self.partition_index);
      visit("error", self.error);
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

  ErrorCode error{};
  std::int32_t throttle_time_ms = 0;
  std::vector<Topic> topics;

  static void fields(auto& self, auto& visit) {
    visit("error", self.error);
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("topics", self.topics);
  }
};

}  // namespace klog::protocol
