// DescribeQuorum, which the Raft leader answers. Offsets are indexes of Raft's log.
#include "broker/admin.h"
#include "broker/handlers.h"

namespace klog::broker {
namespace {

constexpr std::int32_t describe_quorum_timeout_ms = 5000;

std::vector<DescribeQuorumResponse::Replica> translate(const std::vector<controller::DescribeQuorum::Replica>& all) {
  std::vector<DescribeQuorumResponse::Replica> replicas;
  replicas.reserve(all.size());
  for (const auto& each : all) {
    replicas.push_back({each.id, each.directory, each.end_offset, each.last_heard, each.last_caught_up});
  }
  return replicas;
}

DescribeQuorumResponse translate(const controller::DescribeQuorum::Response& quorum) {
  DescribeQuorumResponse response;
  response.topics.push_back({.topic_name = std::string{DescribeQuorumRequest::metadata_topic},
                             .partitions = {{.leader_id = quorum.leader,
                                             .leader_epoch = quorum.leader_epoch,
                                             .high_watermark = quorum.high_watermark,
                                             .current_voters = translate(quorum.voters),
                                             .observers = translate(quorum.observers)}}});
  for (const auto& voter : quorum.voters) {
    if (voter.address) response.nodes.push_back({voter.id, {{"CONTROLLER", voter.address->host, voter.address->port}}});
  }
  return response;
}

DescribeQuorumResponse quorum_failure(const Error& error) {
  DescribeQuorumResponse response;
  set_error(response, error);
  return response;
}

}  // namespace

void handle(Broker& broker, const DescribeQuorumRequest& request, Reply<DescribeQuorumResponse> reply) {
  const auto& topics = request.topics;
  if (topics.size() != 1 || topics[0].topic_name != DescribeQuorumRequest::metadata_topic ||
      topics[0].partitions.size() != 1 || topics[0].partitions[0].partition_index != PartitionId{0}) {
    return reply.send(quorum_failure({.code = ErrorCode::unknown_topic_or_partition,
                                      .cause = "the only quorum is partition 0 of __cluster_metadata"}));
  }
  ask_controller(broker, controller::DescribeQuorum{}, describe_quorum_timeout_ms,
                 [reply = std::move(reply)](const Result<controller::DescribeQuorum::Response>& quorum) mutable {
                   reply.send(quorum ? translate(*quorum) : quorum_failure(quorum.error()));
                 });
}

}  // namespace klog::broker
