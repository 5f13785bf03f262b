// What their coordinator knows of some transactional ids.
#pragma once

#include "protocol/fields.h"

namespace klog::protocol {

struct DescribeTransactionsResponse;

struct DescribeTransactionsRequest {
  static constexpr Api api{
      .name = "DescribeTransactions", .key = 65, .min_version = 0, .max_version = 0, .flexible_since = 0};
  using Response = DescribeTransactionsResponse;

  std::vector<std::string> transactional_ids;

  static void fields(auto& self, auto& visit) { visit("transactional_ids", self.transactional_ids); }
};

struct DescribeTransactionsResponse {
  static constexpr Api api = DescribeTransactionsRequest::api;

  struct Topic {
    std::string topic;
    std::vector<PartitionId> partitions;

    static void fields(auto& self, auto& visit) {
      visit("topic", self.topic);
      visit("partitions", self.partitions);
    }
  };
  struct Transaction {
    ErrorCode error{};
    std::string transactional_id;
    std::string transaction_state;
    std::int32_t transaction_timeout_ms = 0;
    Timestamp transaction_start_time_ms{};
    ProducerId producer_id{};
    ProducerEpoch producer_epoch{};
    std::vector<Topic> topics;

    static void fields(auto& self, auto& visit) {
      visit("error", self.error);
      visit("transactional_id", self.transactional_id);
      visit("transaction_state", self.transaction_state);
      visit("transaction_timeout_ms", self.transaction_timeout_ms);
      visit("transaction_start_time_ms", self.transaction_start_time_ms);
      visit("producer_id", self.producer_id);
      visit("producer_epoch", self.producer_epoch);
      visit("topics", self.topics);
    }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Transaction> transaction_states;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("transaction_states", self.transaction_states);
  }
};

}  // namespace klog::protocol
