// Grows topics.
#pragma once

#include "protocol/fields.h"

namespace klog::protocol {

struct CreatePartitionsResponse;

struct CreatePartitionsRequest {
  static constexpr Api api{
      .name = "CreatePartitions", .key = 37, .min_version = 0, .max_version = 3, .flexible_since = 2};
  using Response = CreatePartitionsResponse;

  struct Assignment {
    std::vector<NodeId> broker_ids;

    static void fields(auto& self, auto& visit) { visit("broker_ids", self.broker_ids); }
  };

  struct Topic {
    std::string name;
    std::int32_t count = 0;                              // The new total.
    std::optional<std::vector<Assignment>> assignments;  // One for each new partition.

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("count", self.count);
      visit("assignments", self.assignments);
    }
  };

  std::vector<Topic> topics;
  std::int32_t timeout_ms = 0;
  bool validate_only = false;

  static void fields(auto& self, auto& visit) {
    visit("topics", self.topics);
    visit("timeout_ms", self.timeout_ms);
    visit("validate_only", self.validate_only);
  }
};

struct CreatePartitionsResponse {
  static constexpr Api api = CreatePartitionsRequest::api;

  struct Topic {
    std::string name;
    ErrorCode error{};
    std::optional<std::string> error_message;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("error", self.error);
      visit("error_message", self.error_message);
    }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Topic> results;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("results", self.results);
  }
};

}  // namespace klog::protocol
