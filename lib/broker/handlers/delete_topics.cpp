// DeleteTopics: by name, and from v6 also by id.
#include "broker/admin.h"
#include "broker/handlers.h"

namespace klog::broker {

void handle(Broker& broker, const DeleteTopicsRequest& request, Reply<DeleteTopicsResponse> reply) {
  std::vector<controller::DeleteTopics::Topic> asked;
  for (const std::string& name : request.topic_names) asked.push_back({.name = name});
  for (const auto& [name, id] : request.topics) asked.push_back({.name = name, .id = id});

  // The call is sent again if the controller changes, and by then a name could stand for a new topic.
  controller::DeleteTopics deletion{.topics = asked};
  for (controller::DeleteTopics::Topic& each : deletion.topics) {
    const metadata::Topic* topic = each.name && !each.id ? broker.image().topic(*each.name) : nullptr;
    if (topic != nullptr) each = {.id = topic->id};
  }

  auto done = [asked, reply = std::move(reply)](const Result<controller::TopicsResponse>& deleted) mutable {
    DeleteTopicsResponse response;
    for (std::size_t i = 0; i < asked.size(); ++i) {
      const controller::TopicOutcome outcome = outcome_at(deleted, i);
      auto& result = response.responses.emplace_back();
      result.name = outcome.name.empty() ? asked[i].name : outcome.name;
      result.topic_id = outcome.id ? outcome.id : asked[i].id;
      if (outcome.error) set_error(result, *outcome.error);
      if (result.error == ErrorCode::unknown_topic_id && asked[i].name) {
        result.error = ErrorCode::unknown_topic_or_partition;
      }
      if (result.error == ErrorCode::topic_deletion_disabled && reply.version() < 3) {
        result.error = ErrorCode::invalid_request;
      }
    }
    reply.send(response);
  };
  ask_controller(broker, std::move(deletion), request.timeout_ms, std::move(done));
}

}  // namespace klog::broker
