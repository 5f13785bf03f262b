// ElectLeaders.
#include "broker/admin.h"
#include "broker/handlers.h"

namespace klog::broker {
namespace {

ElectLeadersResponse translate(const controller::ElectLeaders::Response& elections) {
  ElectLeadersResponse response;
  for (const auto& topic : elections.topics) {
    auto& results = response.replica_election_results.emplace_back();
    results.topic = topic.name;
    for (const auto& [partition, error] : topic.partitions) {
      results.partition_result.push_back({.partition_id = partition});
      if (error) set_error(results.partition_result.back(), *error);
    }
  }
  return response;
}

// Version 0 has no error for the whole request, so each partition gets it too.
ElectLeadersResponse election_failure(const ElectLeadersRequest& request, const Error& error) {
  controller::ElectLeaders::Response elections;
  for (const auto& topic : request.topic_partitions.value_or(std::vector<ElectLeadersRequest::Topic>{})) {
    elections.topics.push_back({.name = topic.topic});
    for (const PartitionId partition : topic.partitions)
      elections.topics.back().partitions.push_back({partition, error});
  }
  ElectLeadersResponse response = translate(elections);
  response.error = error.code;
  return response;
}

}  // namespace

void handle(Broker& broker, const ElectLeadersRequest& request, Reply<ElectLeadersResponse> reply) {
  if (request.election_type != ElectionType::preferred && request.election_type != ElectionType::unclean) {
    return reply.send(
        election_failure(request, {.code = ErrorCode::invalid_request, .cause = "unknown election type"}));
  }
  controller::ElectLeaders election{.unclean = request.election_type == ElectionType::unclean};
  if (request.topic_partitions) {
    election.topics.emplace();
    for (const auto& [name, partitions] : *request.topic_partitions) election.topics->push_back({name, partitions});
  }
  auto done = [request, reply = std::move(reply)](const Result<controller::ElectLeaders::Response>& elected) mutable {
    reply.send(elected ? translate(*elected) : election_failure(request, elected.error()));
  };
  ask_controller(broker, std::move(election), request.timeout_ms, std::move(done));
}

}  // namespace klog::broker
