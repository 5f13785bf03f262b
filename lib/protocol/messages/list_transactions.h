// The transactional ids that one broker coordinates.
#pragma once

#include "protocol/fields.h"

namespace klog::protocol {

struct ListTransactionsResponse;

struct ListTransactionsRequest {
  static constexpr Api api{
      .name = "ListTransactions", .key = 66, .min_version = 0, .max_version = 2, .flexible_since = 0};
  using Response = ListTransactionsResponse;

  std::vector<std::string> state_filters;
  std::vector<ProducerId> producer_id_filters;
  std::int64_t duration_filter = -1;
  std::optional<std::string> transactional_id_pattern;

  static void fields(auto& self, auto& visit) {
    visit("state_filters", self.state_filters);
    visit("producer_id_filters", self.producer_id_filters);
    visit("duration_filter", self.duration_filter, Since{1});
    visit("transactional_id_pattern", self.transactional_id_pattern, Since{2});
  }
};

struct ListTransactionsResponse {
  static constexpr Api api = ListTransactionsRequest::api;

  struct Transaction {
    std::string transactional_id;
    ProducerId producer_id{};
    std::string transaction_state;

    static void fields(auto& self, auto& visit) {
      visit("transactional_id", self.transactional_id);
      visit("producer_id", self.producer_id);
      visit("transaction_state", self.transaction_state);
    }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error{};
  std::vector<std::string> unknown_state_filters;
  std::vector<Transaction> transaction_states;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("error", self.error);
    visit("unknown_state_filters", self.unknown_state_filters);
    visit("transaction_states", self.transaction_states);
  }
};

}  // namespace klog::protocol
