// CreatePartitions.
#include "broker/admin.h"
#include "broker/handlers.h"
#include "metadata/topic_name.h"

namespace klog::broker {

void handle(Broker& broker, const CreatePartitionsRequest& request, Reply<CreatePartitionsResponse> reply) {
  CreatePartitionsResponse response;
  controller::CreatePartitions growth{.validate_only = request.validate_only};
  for (const CreatePartitionsRequest::Topic& wanted : request.topics) {
    response.results.push_back({.name = wanted.name});
    if (metadata::is_internal_topic(wanted.name)) {
      set_error(
          response.results.back(),
          {.code = ErrorCode::invalid_request,
           .cause = fmt::format("more partitions of {} would move its keys away from their records", wanted.name)});
      continue;
    }
    growth.topics.push_back({.name = wanted.name, .count = wanted.count});
    if (!wanted.assignments) continue;
    auto& assignments = growth.topics.back().assignments.emplace();
    for (const auto& assignment : *wanted.assignments) assignments.push_back(assignment.broker_ids);
  }

  auto done = [response = std::move(response),
               reply = std::move(reply)](const Result<controller::TopicsResponse>& grown) mutable {
    std::size_t next = 0;
    for (auto& result : response.results) {
      if (result.error != ErrorCode::none) continue;
      if (const auto error = outcome_at(grown, next++).error) set_error(result, *error);
    }
    reply.send(response);
  };
  ask_controller(broker, std::move(growth), request.timeout_ms, std::move(done));
}

}  // namespace klog::broker
