#include "controller/quorum_description.h"

namespace klog::controller {

DescribeQuorum::Response describe_quorum(const raft::QuorumState& state, const std::map<NodeId, Address>& voters,
                                         Timestamp now) {
  const auto when = [&](std::optional<Duration> since) {
    return since ? Timestamp{raw(now) - to_millis(*since)} : none_of<Timestamp>;
  };
  const auto describe = [&](const raft::ReplicaState& replica) {
    const auto voter = voters.find(replica.node);
    return DescribeQuorum::Replica{.id = replica.node,
                                   .directory = replica.directory,
                                   .end_offset = Offset{raw(or_none(replica.last_index))},
                                   .last_heard = when(replica.since_heard),
                                   .last_caught_up = when(replica.since_caught_up),
                                   .address = voter == voters.end() ? std::nullopt : std::optional{voter->second}};
  };
  DescribeQuorum::Response response{.leader = or_none(state.leader),
                                    .leader_epoch = Epoch{raw(state.term)},
                                    .high_watermark = Offset{raw(state.commit_index)}};
  for (const raft::ReplicaState& voter : state.voters) response.voters.push_back(describe(voter));
  for (const raft::ReplicaState& learner : state.learners) response.observers.push_back(describe(learner));
  return response;
}

}  // namespace klog::controller
