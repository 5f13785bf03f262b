// ListConfigResources. Only topics and brokers have settings, so the lists of Kafka's other kinds are empty.
#include <algorithm>

#include "broker/broker.h"
#include "broker/handlers.h"

namespace klog::broker {

void handle(Broker& broker, const ListConfigResourcesRequest& request, Reply<ListConfigResourcesResponse> reply) {
  const auto asked = [&](ResourceType type) {
    return std::ranges::count(request.resource_types, static_cast<std::int8_t>(type));
  };
  const auto known = asked(ResourceType::topic) + asked(ResourceType::broker) + asked(ResourceType::broker_logger) +
                     asked(ResourceType::client_metrics) + asked(ResourceType::group);
  if (known < std::ssize(request.resource_types)) return reply.send({.error = ErrorCode::unsupported_version});

  // Version 0 has no types, and means client metrics.
  const bool all = request.resource_types.empty() && reply.version() > 0;
  ListConfigResourcesResponse response;
  if (all || asked(ResourceType::broker) > 0) {
    for (const auto& [id, each] : broker.image().brokers()) {
      if (!each.fenced) response.config_resources.push_back({fmt::format("{}", id), ResourceType::broker});
    }
  }
  if (all || asked(ResourceType::topic) > 0) {
    for (const auto& [name, id] : broker.image().topic_names())
      response.config_resources.push_back({name, ResourceType::topic});
  }
  reply.send(response);
}

}  // namespace klog::broker
