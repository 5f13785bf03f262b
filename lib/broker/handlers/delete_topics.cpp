// DeleteTopics: by name, and from v6 also by id.
#include "broker/admin.h"
#include "broker/handlers.h"

namespace klog::broker {

void handle(Broker& broker, const DeleteTopicsRequest& request, Reply<DeleteTopicsResponse> reply) {
  controller::DeleteTopics deletion;
  for (const std::string& name : request.topic_names) deletion.topics.push_back({.name = name});
  for (const auto& [name, id] : request.topics) deletion.topics.push_back({.name = name, .id = id});

  auto done = [asked = deletion.topics,
               reply = std::move(reply)](const Result<controller::TopicsResponse>& deleted) mutable {
    DeleteTopicsResponse response;
    for (std::size_t i = 0; i < asked.size(); ++i) {
      const controller::TopicOutcome outcome = outcome_at(deleted, i);
      auto& result = response.responses.emplace_back();
      result.name = outcome.name.empty() ? asked[i].name : outcome.name;
      result.topic_id = outcome.id ? outcome.id : asked[i].id;
      if (outcome.error) set_error(result, *outcome.error);
      if (result.error == ErrorCode::topic_deletion_disabled && reply.version() < 3) {
        result.error = ErrorCode::invalid_request;
      }
    }
    reply.send(response);
  };
  ask_controller(broker, std::move(deletion), request.timeout_ms, std::move(done));
}

}  // namespace klog::broker
