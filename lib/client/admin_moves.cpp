#include "client/admin_steps.h"
#include "protocol/messages/add_raft_voter.h"
#include "protocol/messages/alter_partition_reassignments.h"
#include "protocol/messages/list_partition_reassignments.h"
#include "protocol/messages/remove_raft_voter.h"
#include "protocol/messages/unregister_broker.h"

namespace klog::client::steps {
namespace {

template <class Request>
void change_node(Operation& operation, const Finish<void>& finish, NodeId node, Request request,
                 ErrorCode done_already) {
  operation.ask(std::move(request), {}, [=, &operation](const typename Request::Response& response) {
    if (went_well(operation, response, fmt::format("node {}", node), if_repeated(operation, done_already))) finish({});
  });
}

}  // namespace

void list_moves(Operation& operation, const Finish<Moves>& finish) {
  operation.retry_if_silent();
  protocol::ListPartitionReassignmentsRequest request{.timeout_ms = controller_timeout(operation)};
  operation.ask(std::move(request), {}, [=, &operation](const protocol::ListPartitionReassignmentsResponse& response) {
    if (!went_well(operation, response, "the list of moves")) return;
    Moves moves;
    for (const auto& topic : response.topics) {
      for (const auto& each : topic.partitions)
        moves[{topic.name, each.partition_index}] = {each.replicas, each.adding_replicas, each.removing_replicas};
    }
    finish(std::move(moves));
  });
}

void move_replicas(Operation& operation, const Finish<void>& finish, const MoveTargets& targets) {
  protocol::AlterPartitionReassignmentsRequest request{.timeout_ms = controller_timeout(operation)};
  for (const auto& [name, replicas] : targets) {
    topic_entry(request.topics, name.topic).partitions.push_back({name.partition, replicas});
  }
  operation.ask(std::move(request), {}, [=, &operation](const protocol::AlterPartitionReassignmentsResponse& response) {
    if (!went_well(operation, response, "the move")) return;
    for (const auto& topic : response.responses) {
      for (const auto& each : topic.partitions) {
        const std::string subject = partition_subject({topic.name, each.partition_index});
        if (each.error == ErrorCode::unknown_topic_or_partition) return operation.fail(refusal(each.error, subject));
        if (!went_well(operation, each, subject, if_repeated(operation, ErrorCode::no_reassignment_in_progress)))
          return;
      }
    }
    finish({});
  });
}

void unregister_broker(Operation& operation, const Finish<void>& finish, NodeId id) {
  change_node(operation, finish, id, protocol::UnregisterBrokerRequest{id}, ErrorCode::broker_id_not_registered);
}

void add_voter(Operation& operation, const Finish<void>& finish, const QuorumInfo::Member& node,
               const Address& address) {
  const protocol::AddRaftVoterRequest request{.timeout_ms = controller_timeout(operation),
                                              .voter_id = node.id,
                                              .voter_directory_id = node.directory,
                                              .listeners = {{"CONTROLLER", address.host, address.port}}};
  change_node(operation, finish, node.id, request, ErrorCode::duplicate_voter);
}

void remove_voter(Operation& operation, const Finish<void>& finish, const QuorumInfo::Member& node) {
  change_node(operation, finish, node.id,
              protocol::RemoveRaftVoterRequest{.voter_id = node.id, .voter_directory_id = node.directory},
              ErrorCode::voter_not_found);
}

}  // namespace klog::client::steps
