// Gives an idempotent producer its id and epoch. Kafka 4.4 also defines version 6, but does not offer it.
#pragma once

#include "protocol/fields.h"

namespace klog::protocol {

struct InitProducerIdResponse;

struct InitProducerIdRequest {
  static constexpr Api api{
      .name = "InitProducerId", .key = 22, .min_version = 0, .max_version = 5, .flexible_since = 2};
  using Response = InitProducerIdResponse;

  std::optional<std::string> transactional_id;
  std::int32_t transaction_timeout_ms = 0;
  ProducerId producer_id = none_of<ProducerId>;
  ProducerEpoch producer_epoch = none_of<ProducerEpoch>;

  static void fields(auto& self, auto& visit) {
    visit("transactional_id", self.transactional_id);
    visit("transaction_timeout_ms", self.transaction_timeout_ms);
    visit("producer_id", self.producer_id, Since{3});
    visit("producer_epoch", self.producer_epoch, Since{3});
  }
};

struct InitProducerIdResponse {
  static constexpr Api api = InitProducerIdRequest::api;

  std::int32_t throttle_time_ms = 0;
  ErrorCode error{};
  ProducerId producer_id = none_of<ProducerId>;
  ProducerEpoch producer_epoch{};

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("error", self.error);
    visit("producer_id", self.producer_id);
    visit("producer_epoch", self.producer_epoch);
  }
};

}  // namespace klog::protocol
