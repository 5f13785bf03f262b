// Appends one record batch to each of some partitions.
// Versions 0 to 2 are advertised and not served: without them, librdkafka before 2.11.1 will not compress.
#pragma once

#include "protocol/fields.h"
#include "protocol/messages/common.h"
#include "runtime/payload.h"

namespace klog::protocol {

struct ProduceResponse;

struct ProduceRequest {
  static constexpr Api api{.name = "Produce",
                           .key = 0,
                           .min_version = 3,
                           .max_version = 13,
                           .flexible_since = 9,
                           .advertised_min_version = 0};
  using Response = ProduceResponse;

  struct Partition {
    PartitionId index{};
    Payload records;

    static void fields(auto& self, auto& visit) {
      visit("index", self.index);
      visit("records", self.records);
    }
  };

  struct Topic {
    std::string name;
    TopicId topic_id;
    std::vector<Partition> partition_data;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name, Until{12});
      visit("topic_id", self.topic_id, Since{13});
      visit("partition_data", self.partition_data);
    }
  };

  std::optional<std::string> transactional_id;
  std::int16_t acks = 0;  // 0 gets no response, 1 waits for the leader, -1 for the ISR.
  std::int32_t timeout_ms = 0;
  std::vector<Topic> topic_data;

  static void fields(auto& self, auto& visit) {
    visit("transactional_id", self.transactional_id);
    visit("acks", self.acks);
    visit("timeout_ms", self.timeout_ms);
    visit("topic_data", self.topic_data);
  }
};

struct ProduceResponse {
  static constexpr Api api = ProduceRequest::api;

  struct RecordError {
    std::int32_t batch_index = 0;
    std::optional<std::string> batch_index_error_message;

    static void fields(auto& self, auto& visit) {
      visit("batch_index", self.batch_index);
      visit("batch_index_error_message", self.batch_index_error_message);
    }
  };

  struct Partition {
    PartitionId index{};
    ErrorCode error{};
    Offset base_offset{};
    Timestamp log_append_time_ms = none_of<Timestamp>;
    Offset log_start_offset = none_of<Offset>;
    std::vector<RecordError> record_errors;
    std::optional<std::string> error_message;
    CurrentLeader current_leader;

    static void fields(auto& self, auto& visit) {
      visit("index", self.index);
      visit("error", self.error);
      visit("base_offset", self.base_offset);
      visit("log_append_time_ms", self.log_append_time_ms);
      visit("log_start_offset", self.log_start_offset, Since{5});
      visit("record_errors", self.record_errors, Since{8});
      visit("error_message", self.error_message, Since{8});
      visit("current_leader", self.current_leader, Since{10}, Tag{0});
    }
  };

  struct Topic {
    std::string name;
    TopicId topic_id;
    std::vector<Partition> partition_responses;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name, Until{12});
      visit("topic_id", self.topic_id, Since{13});
      visit("partition_responses", self.partition_responses);
    }
  };

  std::vector<Topic> responses;
  std::int32_t throttle_time_ms = 0;
  std::vector<NodeEndpoint> node_endpoints;

  static void fields(auto& self, auto& visit) {
    visit("responses", self.responses);
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("node_endpoints", self.node_endpoints, Since{10}, Tag{0});
  }
};

}  // namespace klog::protocol
