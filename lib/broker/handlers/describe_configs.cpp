// DescribeConfigs, for topics, for this broker and for the defaults of all brokers.
#include "base/strings.h"
#include "broker/admin.h"
#include "broker/handlers.h"
#include "metadata/topic_name.h"

namespace klog::broker {
namespace {

// A topic's description is some kilobytes, so this keeps a response within a few tens of megabytes.
constexpr std::size_t max_described_resources = 20'000;

Result<std::vector<DescribeConfigsResponse::Config>> settings_of(const Broker& broker,
                                                                 const DescribeConfigsRequest::Resource& resource) {
  const std::string& name = resource.resource_name;
  if (resource.resource_type == ResourceType::topic) {
    KLOG_TRY(metadata::validate_topic_name(name));
    const metadata::Topic* topic = broker.image().topic(name);
    if (topic != nullptr) return describe_topic_settings(broker, topic->configs);
    return fail(ErrorCode::unknown_topic_or_partition, fmt::format("there is no topic {}", quote(name)));
  }
  if (resource.resource_type != ResourceType::broker) {
    return fail(ErrorCode::invalid_request, "klog has settings only for topics and brokers");
  }
  if (name.empty()) return describe_cluster_settings(broker);
  if (parse_integer<std::int32_t>(name) == raw(broker.id())) return describe_broker_settings(broker);
  return fail(ErrorCode::invalid_request, fmt::format("this is broker {}, not {}", broker.id(), quote(name)),
              "ask each broker for its own settings");
}

}  // namespace

void handle(Broker& broker, const DescribeConfigsRequest& request, Reply<DescribeConfigsResponse> reply) {
  if (request.resources.size() > max_described_resources) {
    return reply.responder().close(fmt::format("DescribeConfigs names over {} resources", max_described_resources));
  }
  DescribeConfigsResponse response;
  for (const DescribeConfigsRequest::Resource& resource : request.resources) {
    auto& result = response.results.emplace_back();
    result.resource_type = resource.resource_type;
    result.resource_name = resource.resource_name;
    auto settings = settings_of(broker, resource);
    if (!settings) {
      set_error(result, settings.error());
      continue;
    }
    const auto& keys = resource.configuration_keys;
    for (DescribeConfigsResponse::Config& setting : *settings) {
      if (keys && !keys->empty() && std::ranges::count(*keys, setting.name) == 0) continue;
      if (!request.include_synonyms) setting.synonyms = {};
      if (!request.include_documentation) setting.documentation.reset();
      result.configs.push_back(std::move(setting));
    }
  }
  reply.send(response);
}

}  // namespace klog::broker
