// Moves leadership to the preferred replica, or gives a leaderless partition one from outside its ISR.
#pragma once

#include "protocol/fields.h"

namespace klog::protocol {

enum class ElectionType : std::int8_t { preferred = 0, unclean = 1 };

struct ElectLeadersResponse;

struct ElectLeadersRequest {
  static constexpr Api api{.name = "ElectLeaders", .key = 43, .min_version = 0, .max_version = 2, .flexible_since = 2};
  using Response = ElectLeadersResponse;

  struct Topic {
    std::string topic;
    std::vector<PartitionId> partitions;

    static void fields(auto& self, auto& visit) {
      visit("topic", self.topic);
      visit("partitions", self.partitions);
    }
  };

  ElectionType election_type{};
  std::optional<std::vector<Topic>> topic_partitions;  // Null means all.
  std::int32_t timeout_ms = 60'000;

  static void fields(auto& self, auto& visit) {
    visit("election_type", self.election_type, Since{1});
    visit("topic_partitions", self.topic_partitions);
    visit("timeout_ms", self.timeout_ms);
  }
};

struct ElectLeadersResponse {
  static constexpr Api api = ElectLeadersRequest::api;

  struct Partition {
    PartitionId partition_id{};
    ErrorCode error{};
    std::optional<std::string> error_message;

    static void fields(auto& self, auto& visit) {
      visit("partition_id", self.partition_id);
      visit("error", self.error);
      visit("error_message", self.error_message);
    }
  };

  struct Topic {
    std::string topic;
    std::vector<Partition> partition_result;

    static void fields(auto& self, auto& visit) {
      visit("topic", self.topic);
      visit("partition_result", self.partition_result);
    }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error{};
  std::vector<Topic> replica_election_results;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("error", self.error, Since{1});
    visit("replica_election_results", self.replica_election_results);
  }
};

}  // namespace klog::protocol
