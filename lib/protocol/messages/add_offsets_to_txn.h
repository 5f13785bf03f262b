// Puts the partition that holds a group's offsets into a transaction.
#pragma once

#include "protocol/fields.h"

namespace klog::protocol {

struct AddOffsetsToTxnResponse;

struct AddOffsetsToTxnRequest {
  static constexpr Api api{
      .name = "AddOffsetsToTxn", .key = 25, .min_version = 0, .max_version = 4, .flexible_since = 3};
  using Response = AddOffsetsToTxnResponse;

  std::string transactional_id;
  ProducerId producer_id{};
  ProducerEpoch producer_epoch{};
  std::string group_id;

  static void fields(auto& self, auto& visit) {
    visit("transactional_id", self.transactional_id);
    visit("producer_id", self.producer_id);
    visit("producer_epoch", self.producer_epoch);
    visit("group_id", self.group_id);
  }
};

struct AddOffsetsToTxnResponse {
  static constexpr Api api = AddOffsetsToTxnRequest::api;

  std::int32_t throttle_time_ms = 0;
  ErrorCode error{};

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("error", self.error);
  }
};

}  // namespace klog::protocol
