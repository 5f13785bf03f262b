// Deletes topics by name or, from version 6, by id.
#pragma once

#include "protocol/fields.h"

namespace klog::protocol {

struct DeleteTopicsResponse;

struct DeleteTopicsRequest {
  static constexpr Api api{.name = "DeleteTopics", .key = 20, .min_version = 1, .max_version = 6, .flexible_since = 4};
  using Response = DeleteTopicsResponse;

  struct Topic {
    std::optional<std::string> name;
    TopicId topic_id;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("topic_id", self.topic_id);
    }
  };

  std::vector<Topic> topics;
  std::vector<std::string> topic_names;
  std::int32_t timeout_ms = 0;

  static void fields(auto& self, auto& visit) {
    visit("topics", self.topics, Since{6});
    visit("topic_names", self.topic_names, Until{5});
    visit("timeout_ms", self.timeout_ms);
  }
};

struct DeleteTopicsResponse {
  static constexpr Api api = DeleteTopicsRequest::api;

  struct Topic {
    std::optional<std::string> name;
    TopicId topic_id;
    ErrorCode error{};
    std::optional<std::string> error_message;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name, NullSince{6});
      visit("topic_id", self.topic_id, Since{6});
      visit("error", self.error);
      visit("error_message", self.error_message, Since{5});
    }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Topic> responses;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("responses", self.responses);
  }
};

}  // namespace klog::protocol
