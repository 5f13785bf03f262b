// Raises the start offsets of partitions.
#pragma once

#include "protocol/messages/common.h"

namespace klog::protocol {

struct DeleteRecordsResponse;

struct DeleteRecordsRequest {
  static constexpr Api api{.name = "DeleteRecords", .key = 21, .min_version = 0, .max_version = 2, .flexible_since = 2};
  using Response = DeleteRecordsResponse;

  struct Partition {
    PartitionId partition_index{};
    Offset offset{};

    static void fields(auto& self, auto& visit) {
      visit("partition_index", self.partition_index);
      visit("offset", self.offset);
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

  std::vector<Topic> topics;
  std::int32_t timeout_ms = 0;

  static void fields(auto& self, auto& visit) {
    visit("topics", self.topics);
    visit("timeout_ms", self.timeout_ms);
  }
};

struct DeleteRecordsResponse {
  static constexpr Api api = DeleteRecordsRequest::api;

  struct Partition {
    PartitionId partition_index{};
    Offset low_watermark{};
    ErrorCode error{};

    static void fields(auto& self, auto& visit) {
      visit("partition_index", self.partition_index);
      visit("low_watermark", self.low_watermark);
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

  std::int32_t throttle_time_ms = 0;
  std::vector<Topic> topics;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("topics", self.topics);
  }
};

}  // namespace klog::protocol
