// AlterPartitionReassignments and ListPartitionReassignments.
#include "broker/admin.h"
#include "broker/handlers.h"

namespace klog::broker {
namespace {

ListPartitionReassignmentsResponse list_moves(const metadata::Image& image,
                                              const ListPartitionReassignmentsRequest& request) {
  std::set<TopicPartition> wanted;
  for (const auto& topic : request.topics.value_or(std::vector<ListPartitionReassignmentsRequest::Topic>{})) {
    for (const PartitionId index : topic.partition_indexes) wanted.insert({topic.name, index});
  }
  ListPartitionReassignmentsResponse response;
  for (const auto& [name, id] : image.topic_names()) {
    ListPartitionReassignmentsResponse::Topic moving{name};
    for (PartitionId index{}; const metadata::Partition* partition = image.partition(id, index);
         index = successor(index)) {
      if (!partition->is_moving() || (request.topics && !wanted.contains({name, index}))) continue;
      moving.partitions.push_back({index, partition->replicas, partition->adding, partition->removing});
    }
    if (!moving.partitions.empty()) response.topics.push_back(std::move(moving));
  }
  return response;
}

}  // namespace

void handle(Broker& broker, const AlterPartitionReassignmentsRequest& request,
            Reply<AlterPartitionReassignmentsResponse> reply) {
  AlterPartitionReassignmentsResponse response{.allow_replication_factor_change =
                                                   request.allow_replication_factor_change};
  controller::MoveReplicas moves{.may_resize = request.allow_replication_factor_change};
  for (const auto& topic : request.topics) {
    auto& results = response.responses.emplace_back(topic.name).partitions;
    for (const auto& [index, replicas] : topic.partitions) {
      results.push_back({index});
      moves.moves.push_back({{topic.name, index}, replicas});
    }
  }
  auto done = [response = std::move(response),
               reply = std::move(reply)](const Result<controller::Outcomes>& moved) mutable {
    if (!moved) set_error(response, moved.error());
    std::size_t next = 0;
    for (auto& topic : response.responses) {
      for (auto& result : topic.partitions) {
        if (const std::optional<Error> error = outcome_at(moved, next++)) set_error(result, *error);
      }
    }
    reply.send(response);
  };
  ask_controller(broker, std::move(moves), request.timeout_ms, std::move(done));
}

// A client that finds no move takes it to be done, so a broker that has yet to hear of its start must not answer.
void handle(Broker& broker, const ListPartitionReassignmentsRequest& request,
            Reply<ListPartitionReassignmentsResponse> reply) {
  auto done = [&broker, request, reply = std::move(reply)](const Result<controller::Outcomes>& caught_up) mutable {
    if (caught_up) return reply.send(list_moves(broker.image(), request));
    reply.send({.error = caught_up.error().code, .error_message = caught_up.error().message()});
  };
  ask_controller(broker, controller::CatchUp{}, request.timeout_ms, std::move(done));
}

}  // namespace klog::broker
