// The moves of replicas that are under way.
#pragma once

#include "protocol/fields.h"

namespace klog::protocol {

struct ListPartitionReassignmentsResponse;

struct ListPartitionReassignmentsRequest {
  static constexpr Api api{
      .name = "ListPartitionReassignments", .key = 46, .min_version = 0, .max_version = 0, .flexible_since = 0};
  using Response = ListPartitionReassignmentsResponse;

  struct Topic {
    std::string name;
    std::vector<PartitionId> partition_indexes;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("partition_indexes", self.partition_indexes);
    }
  };

  std::int32_t timeout_ms = 60'000;
  std::optional<std::vector<Topic>> topics;  // Null means all.

  static void fields(auto& self, auto& visit) {
    visit("timeout_ms", self.timeout_ms);
    visit("topics", self.topics);
  }
};

struct ListPartitionReassignmentsResponse {
  static constexpr Api api = ListPartitionReassignmentsRequest::api;

  struct Partition {
    PartitionId partition_index{};
    std::vector<NodeId> replicas;
    std::vector<NodeId> adding_replicas;
    std::vector<NodeId> removing_replicas;

    static void fields(auto& self, auto& visit) {
      visit("partition_index", self.partition_index);
      visit("replicas", self.replicas);
      visit("adding_replicas", self.adding_replicas);
      visit("removing_replicas", self.removing_replicas);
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
  ErrorCode error{};
  std::optional<std::string> error_message;
  std::vector<Topic> topics;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("error", self.error);
    visit("error_message", self.error_message);
    visit("topics", self.topics);
  }
};

}  // namespace klog::protocol
