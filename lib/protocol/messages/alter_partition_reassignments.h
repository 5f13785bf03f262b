// Starts, redirects or cancels moves of replicas.
#pragma once

#include "protocol/fields.h"

namespace klog::protocol {

struct AlterPartitionReassignmentsResponse;

struct AlterPartitionReassignmentsRequest {
  static constexpr Api api{
      .name = "AlterPartitionReassignments", .key = 45, .min_version = 0, .max_version = 1, .flexible_since = 0};
  using Response = AlterPartitionReassignmentsResponse;

  struct Partition {
    PartitionId partition_index{};
    std::optional<std::vector<NodeId>> replicas;  // Null cancels.

    static void fields(auto& self, auto& visit) {
      visit("partition_index", self.partition_index);
      visit("replicas", self.replicas);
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

  std::int32_t timeout_ms = 60'000;
  bool allow_replication_factor_change = true;
  std::vector<Topic> topics;

  static void fields(auto& self, auto& visit) {
    visit("timeout_ms", self.timeout_ms);
    visit("allow_replication_factor_change", self.allow_replication_factor_change, Since{1});
    visit("topics", self.topics);
  }
};

struct AlterPartitionReassignmentsResponse {
  static constexpr Api api = AlterPartitionReassignmentsRequest::api;

  struct Partition {
    PartitionId partition_index{};
    ErrorCode error{};
    std::optional<std::string> error_message;

    static void fields(auto& self, auto& visit) {
      visit("partition_index", self.partition_index);
      visit("error", self.error);
      visit("error_message", self.error_message);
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
  bool allow_replication_factor_change = true;
  ErrorCode error{};
  std::optional<std::string> error_message;
  std::vector<Topic> responses;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("allow_replication_factor_change", self.allow_replication_factor_change, Since{1});
    visit("error", self.error);
    visit("error_message", self.error_message);
    visit("responses", self.responses);
  }
};

}  // namespace klog::protocol
