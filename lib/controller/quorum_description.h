#pragma once

#include "config/broker_config.h"
#include "controller/requests.h"
#include "raft/types.h"

namespace klog::controller {

// The leader's view of Raft in Kafka's terms, in which entry n has offset n - 1: a last index is an end offset.
DescribeQuorum::Response describe_quorum(const raft::QuorumState& state, const config::BrokerConfig& config,
                                         Timestamp now);

}  // namespace klog::controller
