// Creates topics, placed by the controller or by the request.
#pragma once

#include "protocol/fields.h"
#include "protocol/messages/common.h"

namespace klog::protocol {

struct CreateTopicsResponse;

struct CreateTopicsRequest {
  static constexpr Api api{.name = "CreateTopics", .key = 19, .min_version = 2, .max_version = 7, .flexible_since = 5};
  using Response = CreateTopicsResponse;

  struct Assignment {
    PartitionId partition_index{};
    std::vector<NodeId> broker_ids;

    static void fields(auto& self, auto& visit) {
      visit("partition_index", self.partition_index);
      visit("broker_ids", self.broker_ids);
    }
  };

  struct Config {
    std::string name;
    std::optional<std::string> value;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("value", self.value);
    }
  };

  struct Topic {
    std::string name;
    std::int32_t num_partitions = 0;      // -1 for the broker's default, or with assignments.
    std::int16_t replication_factor = 0;  // Likewise.
    std::vector<Assignment> assignments;
    std::vector<Config> configs;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("num_partitions", self.num_partitions);
      visit("replication_factor", self.replication_factor);
      visit("assignments", self.assignments);
      visit("configs", self.configs);
    }
  };

  std::vector<Topic> topics;
  std::int32_t timeout_ms = 60'000;
  bool validate_only = false;

  static void fields(auto& self, auto& visit) {
    visit("topics", self.topics);
    visit("timeout_ms", self.timeout_ms);
    visit("validate_only", self.validate_only);
  }
};

struct CreateTopicsResponse {
  static constexpr Api api = CreateTopicsRequest::api;

  struct Config {
    std::string name;
    std::optional<std::string> value;
    bool read_only = false;
    ConfigSource config_source = ConfigSource::not_given;
    bool is_sensitive = false;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("value", self.value);
      visit("read_only", self.read_only);
      visit("config_source", self.config_source);
      visit("is_sensitive", self.is_sensitive);
    }
  };

  struct Topic {
    std::string name;
    TopicId topic_id;
    ErrorCode error{};
    std::optional<std::string> error_message;
    ErrorCode topic_config_error{};
    std::int32_t num_partitions = -1;
    std::int16_t replication_factor = -1;
    std::optional<std::vector<Config>> configs;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("topic_id", self.topic_id, Since{7});
      visit("error", self.error);
      visit("error_message", self.error_message);
      visit("topic_config_error", self.topic_config_error, Since{5}, Tag{0});
      visit("num_partitions", self.num_partitions, Since{5});
      visit("replication_factor", self.replication_factor, Since{5});
      visit("configs", self.configs, Since{5});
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
