#pragma once

#include "controller/requests.h"
#include "raft/types.h"

namespace klog::controller {

// The leader's view of Raft in Kafka's terms, in which entry n has offset n - 1: a last index is an end offset.
DescribeQuorum::Response describe_quorum(const raft::QuorumState& state, const std::map<NodeId, Address>& voters,
                                         Timestamp now);

}  // namespace klog::controller
