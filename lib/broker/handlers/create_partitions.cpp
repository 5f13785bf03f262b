// CreatePartitions.
#include "broker/admin.h"
#include "broker/handlers.h"

namespace klog::broker {

void handle(Broker& broker, const CreatePartitionsRequest& request, Reply<CreatePartitionsResponse> reply) {
  CreatePartitionsResponse response;
  controller::CreatePartitions growth{.validate_only = request.validate_only};
  for (const CreatePartitionsRequest::Topic& wanted : request.topics) {
    response.results.push_back({.name = wanted.name});
    growth.topics.push_back({.name = wanted.name, .count = wanted.count});
    if (!wanted.assignments) continue;
    auto& assignments = growth.topics.back().assignments.emplace();
    for (const auto& assignment : *wanted.assignments) assignments.push_back(assignment.broker_ids);
  }

  auto done = [response = std::move(response),
               reply = std::move(reply)](const Result<controller::TopicsResponse>& grown) mutable {
    for (std::size_t i = 0; i < response.results.size(); ++i) {
      if (const auto error = outcome_at(grown, i).error) set_error(response.results[i], *error);
    }
    reply.send(response);
  };
  ask_controller(broker, std::move(growth), request.timeout_ms, std::move(done));
}

}  // namespace klog::broker
