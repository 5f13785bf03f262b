// What a partition remembers of its producers, with the transactions that are open on it.
#pragma once

#include "protocol/fields.h"

namespace klog::protocol {

struct DescribeProducersResponse;

struct DescribeProducersRequest {
  static constexpr Api api{
      .name = "DescribeProducers", .key = 61, .min_version = 0, .max_version = 0, .flexible_since = 0};
  using Response = DescribeProducersResponse;

  struct Topic {
    std::string name;
    std::vector<PartitionId> partition_indexes;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("partition_indexes", self.partition_indexes);
    }
  };

  std::vector<Topic> topics;

  static void fields(auto& self, auto& visit) { visit("topics", self.topics); }
};

struct DescribeProducersResponse {
  static constexpr Api api = DescribeProducersRequest::api;

  struct Producer {
    ProducerId producer_id{};
    std::int32_t producer_epoch = 0;
    std::int32_t last_sequence = -1;
    Timestamp last_timestamp = none_of<Timestamp>;
    std::int32_t coordinator_epoch = 0;
    Offset current_txn_start_offset = none_of<Offset>;

    static void fields(auto& self, auto& visit) {
      visit("producer_id", self.producer_id);
      visit("producer_epoch", self.producer_epoch);
      visit("last_sequence", self.last_sequence);
      visit("last_timestamp", self.last_timestamp);
      visit("coordinator_epoch", self.coordinator_epoch);
      visit("current_txn_start_offset", self.current_txn_start_offset);
    }
  };
  struct Partition {
    PartitionId partition_index{};
    ErrorCode error{};
    std::optional<std::string> error_message;
    std::vector<Producer> active_producers;

    static void fields(auto& self, auto& visit) {
      visit("partition_index", self.partition_index);
      visit("error", self.error);
      visit("error_message", self.error_message);
      visit("active_producers", self.active_producers);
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
