// Commits or aborts a transaction. From version 5 that starts a new epoch, which the response names.
#pragma once

#include "protocol/fields.h"

namespace klog::protocol {

struct EndTxnResponse;

struct EndTxnRequest {
  static constexpr Api api{.name = "EndTxn", .key = 26, .min_version = 0, .max_version = 5, .flexible_since = 3};
  using Response = EndTxnResponse;

  std::string transactional_id;
  ProducerId producer_id{};
  ProducerEpoch producer_epoch{};
  bool committed = false;

  static void fields(auto& self, auto& visit) {
    visit("transactional_id", self.transactional_id);
    visit("producer_id", self.producer_id);
    visit("producer_epoch", self.producer_epoch);
    visit("committed", self.committed);
  }
};

struct EndTxnResponse {
  static constexpr Api api = EndTxnRequest::api;

  std::int32_t throttle_time_ms = 0;
  ErrorCode error{};
  ProducerId producer_id = none_of<ProducerId>;
  ProducerEpoch producer_epoch = none_of<ProducerEpoch>;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("error", self.error);
    visit("producer_id", self.producer_id, Since{5});
    visit("producer_epoch", self.producer_epoch, Since{5});
  }
};

}  // namespace klog::protocol
