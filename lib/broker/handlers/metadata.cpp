// Metadata. Where Kafka only starts to create a missing topic, this waits for it, which saves the client a retry.
#include "broker/admin.h"
#include "broker/cluster_view.h"
#include "broker/handlers.h"
#include "broker/rights.h"
#include "metadata/topic_name.h"

namespace klog::broker {
namespace {

constexpr std::int32_t auto_create_timeout_ms = 2000;
constexpr Duration leaderless_patience = 1s;

using CreationErrors = std::map<std::string, ErrorCode>;

MetadataResponse::Topic describe_known(const ClusterView& view, const metadata::Topic& topic) {
  MetadataResponse::Topic described{
      .name = topic.name, .topic_id = topic.id, .is_internal = metadata::is_internal_topic(topic.name)};
  described.partitions.resize(topic.partitions.size());
  for (std::size_t i = 0; i < topic.partitions.size(); ++i) {
    view.describe(topic.partitions[i], static_cast<PartitionId>(i), described.partitions[i]);
  }
  return described;
}

MetadataResponse::Topic describe_missing(const MetadataRequest::Topic& wanted, const CreationErrors& errors) {
  if (wanted.topic_id || !wanted.name) return {.error = ErrorCode::unknown_topic_id, .topic_id = wanted.topic_id};
  if (!metadata::validate_topic_name(*wanted.name)) {
    return {.error = ErrorCode::invalid_topic_exception, .name = wanted.name};
  }
  const auto failed = errors.find(*wanted.name);
  return {.error = failed != errors.end() ? failed->second : ErrorCode::unknown_topic_or_partition,
          .name = wanted.name};
}

const metadata::Topic* find_wanted(const metadata::Image& image, const MetadataRequest::Topic& wanted) {
  return wanted.topic_id || !wanted.name ? image.topic(wanted.topic_id) : image.topic(*wanted.name);
}

void answer_metadata(Broker& broker, const MetadataRequest& request, const CreationErrors& errors,
                     Reply<MetadataResponse>& reply) {
  const ClusterView view{broker, reply.caller()};
  const metadata::Image& image = broker.image();
  const Rights rights{broker, reply.caller()};
  MetadataResponse response{.cluster_id = broker.control().cluster_id().to_string(),
                            .controller_id = view.admin_broker()};
  for (const auto& [id, registered] : image.brokers()) {
    if (const auto at = view.live_endpoint(id)) response.brokers.push_back({id, at->host, at->port, at->rack});
  }

  if (!request.topics || (request.topics->empty() && reply.version() == 0)) {
    for (const auto& [name, id] : image.topic_names()) {
      if (rights.allow_on_topic(AclOperation::describe, name))
        response.topics.push_back(describe_known(view, *image.topic(id)));
    }
  } else {
    std::set<TopicId> described;  // Naming a large topic many times must not make a huge response.
    for (const MetadataRequest::Topic& wanted : *request.topics) {
      const metadata::Topic* topic = find_wanted(image, wanted);
      if (const std::string name = topic != nullptr ? topic->name : wanted.name.value_or("");
          (topic != nullptr || !wanted.topic_id) && !rights.allow_on_topic(AclOperation::describe, name)) {
        rights.refuse(AclOperation::describe, AclResource::topic, name);
        response.topics.push_back(
            {.error = ErrorCode::topic_authorization_failed, .name = wanted.name, .topic_id = wanted.topic_id});
      } else if (topic == nullptr) {
        response.topics.push_back(describe_missing(wanted, errors));
      } else if (described.insert(topic->id).second) {
        response.topics.push_back(describe_known(view, *topic));
      }
    }
  }

  if (request.include_cluster_authorized_operations) {
    response.cluster_authorized_operations = rights.operations_on(AclResource::cluster, cluster_resource_name);
  }
  if (request.include_topic_authorized_operations) {
    for (MetadataResponse::Topic& topic : response.topics) {
      if (topic.name && topic.error != ErrorCode::topic_authorization_failed)
        topic.topic_authorized_operations = rights.operations_on(AclResource::topic, *topic.name);
    }
  }
  reply.send(response);
}

controller::CreateTopics topics_to_create(Broker& broker, const MetadataRequest& request, const Rights& rights,
                                          CreationErrors& errors) {
  if (!request.topics || !request.allow_auto_topic_creation || !broker.config().auto_create_topics) return {};
  std::set<std::string_view> names;
  for (const MetadataRequest::Topic& wanted : *request.topics) {
    if (wanted.topic_id || !wanted.name || broker.image().topic(*wanted.name) != nullptr) continue;
    if (metadata::validate_topic_name(*wanted.name) && check_not_reserved(*wanted.name)) names.insert(*wanted.name);
  }
  controller::CreateTopics creation;
  for (const std::string_view name : names) {
    if (!rights.allow_on_topic(AclOperation::describe, name)) continue;
    if (rights.allow_on_cluster(AclOperation::create) || rights.allow_on_topic(AclOperation::create, name)) {
      creation.topics.push_back({.name = std::string{name}});
    } else {
      rights.refuse(AclOperation::create, AclResource::topic, name);
      errors.emplace(name, ErrorCode::topic_authorization_failed);
    }
  }
  return creation;
}

// librdkafka asks the same broker for as long as it stays connected, and so would never hear of our successors.
bool keeps_asking_in_vain(Broker& broker, Caller& caller) {
  if (!broker.replicas()->is_cut_off()) {
    caller.leaderless_since.reset();
    return false;
  }
  const Instant now = broker.runtime().clock.now();
  caller.leaderless_since = caller.leaderless_since.value_or(now);
  return now - *caller.leaderless_since >= leaderless_patience;
}

}  // namespace

void handle(Broker& broker, const MetadataRequest& request, Reply<MetadataResponse> reply) {
  if (keeps_asking_in_vain(broker, reply.caller()))
    return reply.responder().close("this broker is cut off from its cluster, so its client must ask another");
  CreationErrors errors;
  controller::CreateTopics creation = topics_to_create(broker, request, {broker, reply.caller()}, errors);
  if (creation.topics.empty()) return answer_metadata(broker, request, errors, reply);

  auto done = [&broker, request, errors,
               reply = std::move(reply)](const Result<controller::TopicsResponse>& created) mutable {
    for (const controller::TopicOutcome& topic : created.value_or(controller::TopicsResponse{}).topics) {
      if (topic.error && topic.error->code != ErrorCode::topic_already_exists) errors[topic.name] = topic.error->code;
    }
    answer_metadata(broker, request, errors, reply);
  };
  ask_controller(broker, std::move(creation), auto_create_timeout_ms, std::move(done));
}

}  // namespace klog::broker
