// What the handlers of transactional requests share.
#pragma once

#include "broker/gathering.h"
#include "txn/coordinator.h"

namespace klog::broker {

// The producer that a request names.
txn::Producer producer_of(const auto& request) { return {request.producer_id, request.producer_epoch}; }

// Each of these has a newer code, which only a version of a request that `knows_it` may get.

inline ErrorCode fencing_error(ErrorCode code, bool knows_it) {
  return code == ErrorCode::producer_fenced && !knows_it ? ErrorCode::invalid_producer_epoch : code;
}
inline ErrorCode abortable_error(ErrorCode code, bool knows_it) {
  return code == ErrorCode::transaction_abortable && !knows_it ? ErrorCode::invalid_txn_state : code;
}

// Of AddPartitionsToTxn, AddOffsetsToTxn and EndTxn.
inline constexpr protocol::Version first_with_producer_fenced = 2;

}  // namespace klog::broker
