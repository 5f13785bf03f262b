// Puts partitions into a transaction before they are written to. Producers speak up to version 3. Later versions are
// for brokers, and can also ask whether a partition is in it.
#pragma once

#include "protocol/fields.h"

namespace klog::protocol {

struct AddPartitionsToTxnResponse;

struct AddPartitionsToTxnRequest {
  static constexpr Api api{
      .name = "AddPartitionsToTxn", .key = 24, .min_version = 0, .max_version = 5, .flexible_since = 3};
  using Response = AddPartitionsToTxnResponse;

  struct Topic {
    std::string name;
    std::vector<PartitionId> partitions;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("partitions", self.partitions);
    }
  };
  struct Transaction {
    std::string transactional_id;
    ProducerId producer_id{};
    ProducerEpoch producer_epoch{};
    bool verify_only = false;
    std::vector<Topic> topics;

    static void fields(auto& self, auto& visit) {
      visit("transactional_id", self.transactional_id);
      visit("producer_id", self.producer_id);
      visit("producer_epoch", self.producer_epoch);
      visit("verify_only", self.verify_only);
      visit("topics", self.topics);
    }
  };

  std::vector<Transaction> transactions;
  std::string v3_and_below_transactional_id;
  ProducerId v3_and_below_producer_id{};
  ProducerEpoch v3_and_below_producer_epoch{};
  std::vector<Topic> v3_and_below_topics;

  static void fields(auto& self, auto& visit) {
    visit("transactions", self.transactions, Since{4});
    visit("v3_and_below_transactional_id", self.v3_and_below_transactional_id, Until{3});
    visit("v3_and_below_producer_id", self.v3_and_below_producer_id, Until{3});
    visit("v3_and_below_producer_epoch", self.v3_and_below_producer_epoch, Until{3});
    visit("v3_and_below_topics", self.v3_and_below_topics, Until{3});
  }
};

struct AddPartitionsToTxnResponse {
  static constexpr Api api = AddPartitionsToTxnRequest::api;

  struct Partition {
    PartitionId partition_index{};
    ErrorCode partition_error{};

    static void fields(auto& self, auto& visit) {
      visit("partition_index", self.partition_index);
      visit("partition_error", self.partition_error);
    }
  };
  struct Topic {
    std::string name;
    std::vector<Partition> results_by_partition;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("results_by_partition", self.results_by_partition);
    }
  };
  struct Transaction {
    std::string transactional_id;
    std::vector<Topic> topic_results;

    static void fields(auto& self, auto& visit) {
      visit("transactional_id", self.transactional_id);
      visit("topic_results", self.topic_results);
    }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error{};
  std::vector<Transaction> results_by_transaction;
  std::vector<Topic> results_by_topic_v3_and_below;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("error", self.error, Since{4});
    visit("results_by_transaction", self.results_by_transaction, Since{4});
    visit("results_by_topic_v3_and_below", self.results_by_topic_v3_and_below, Until{3});
  }
};

}  // namespace klog::protocol
