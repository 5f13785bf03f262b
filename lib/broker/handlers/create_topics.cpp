// CreateTopics. From v5 the response has each new topic's settings.
#include "base/strings.h"
#include "broker/admin.h"
#include "broker/handlers.h"

namespace klog::broker {
namespace {

Result<controller::CreateTopics::Topic> translate(const CreateTopicsRequest::Topic& wanted) {
  KLOG_TRY(check_not_reserved(wanted.name));
  controller::CreateTopics::Topic topic{
      .name = wanted.name, .partitions = wanted.num_partitions, .replication_factor = wanted.replication_factor};
  for (const auto& [partition, replicas] : wanted.assignments) topic.assignments.push_back({partition, replicas});
  for (const auto& [name, value] : wanted.configs) {
    if (!value) return fail(ErrorCode::invalid_config, fmt::format("the setting {} has no value", quote(name)));
    topic.configs[name] = *value;
  }
  return topic;
}

void report_creation(const Broker& broker, const controller::CreateTopics::Topic& asked,
                     const controller::TopicOutcome& outcome, CreateTopicsResponse::Topic& result) {
  if (outcome.error) return set_error(result, *outcome.error);
  result.topic_id = outcome.id;
  result.num_partitions = outcome.partitions;
  result.replication_factor = outcome.replication_factor;
  result.configs.emplace();
  for (auto& setting : describe_topic_settings(broker, asked.configs)) {
    result.configs->push_back(
        {.name = std::move(setting.name), .value = std::move(setting.value), .config_source = setting.config_source});
  }
}

}  // namespace

void handle(Broker& broker, const CreateTopicsRequest& request, Reply<CreateTopicsResponse> reply) {
  CreateTopicsResponse response;
  controller::CreateTopics creation{.validate_only = request.validate_only};
  for (const CreateTopicsRequest::Topic& wanted : request.topics) {
    response.topics.push_back({.name = wanted.name});
    if (auto topic = translate(wanted)) {
      creation.topics.push_back(*std::move(topic));
    } else {
      set_error(response.topics.back(), topic.error());
    }
  }

  auto done = [&broker, asked = creation.topics, response = std::move(response),
               reply = std::move(reply)](const Result<controller::TopicsResponse>& created) mutable {
    std::size_t next = 0;
    for (CreateTopicsResponse::Topic& result : response.topics) {
      if (result.error != ErrorCode::none) continue;
      report_creation(broker, asked[next], outcome_at(created, next), result);
      ++next;
    }
    reply.send(response);
  };
  ask_controller(broker, std::move(creation), request.timeout_ms, std::move(done));
}

}  // namespace klog::broker
