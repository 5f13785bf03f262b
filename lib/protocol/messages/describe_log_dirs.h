// The directories in which one broker keeps its logs: how full they are, and what each partition takes.
#pragma once

#include "protocol/fields.h"

namespace klog::protocol {

struct DescribeLogDirsResponse;

struct DescribeLogDirsRequest {
  static constexpr Api api{
      .name = "DescribeLogDirs", .key = 35, .min_version = 1, .max_version = 5, .flexible_since = 2};
  using Response = DescribeLogDirsResponse;

  struct Topic {
    std::string topic;
    std::vector<PartitionId> partitions;

    static void fields(auto& self, auto& visit) {
      visit("topic", self.topic);
      visit("partitions", self.partitions);
    }
  };

  std::optional<std::vector<Topic>> topics;  // Null asks about all.

  static void fields(auto& self, auto& visit) { visit("topics", self.topics); }
};

struct DescribeLogDirsResponse {
  static constexpr Api api = DescribeLogDirsRequest::api;

  struct Partition {
    PartitionId partition_index{};
    std::int64_t partition_size = 0;
    std::int64_t offset_lag = 0;
    bool is_future_key = false;

    static void fields(auto& self, auto& visit) {
      visit("partition_index", self.partition_index);
      visit("partition_size", self.partition_size);
      visit("offset_lag", self.offset_lag);
      visit("is_future_key", self.is_future_key);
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

  struct Directory {
    ErrorCode error{};
    std::string log_dir;
    std::vector<Topic> topics;
    std::int64_t total_bytes = -1;
    std::int64_t usable_bytes = -1;
    bool is_cordoned = false;

    static void fields(auto& self, auto& visit) {
      visit("error", self.error);
      visit("log_dir", self.log_dir);
      visit("topics", self.topics);
      visit("total_bytes", self.total_bytes, Since{4});
      visit("usable_bytes", self.usable_bytes, Since{4});
      visit("is_cordoned", self.is_cordoned, Since{5});
    }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error{};
  std::vector<Directory> results;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("error", self.error, Since{3});
    visit("results", self.results);
  }
};

}  // namespace klog::protocol
