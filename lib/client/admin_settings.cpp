#include <algorithm>

#include "base/strings.h"
#include "client/admin_steps.h"
#include "client/errors.h"
#include "protocol/messages/describe_configs.h"
#include "protocol/messages/incremental_alter_configs.h"

namespace klog::client::steps {
namespace {

using protocol::ConfigSource, protocol::DescribeConfigsRequest, protocol::DescribeConfigsResponse;
using ChangeResponse = protocol::IncrementalAlterConfigsResponse;

struct ConfigResource {
  protocol::ResourceType type = protocol::ResourceType::broker;
  std::string name;
  ConfigSource own_source{};  // Of what is set on it.
  std::string subject;
  std::optional<NodeId> broker;  // The only one to ask about it.
};

ConfigResource resource_of(const SettingOwner& owner) {
  if (const auto* topic = std::get_if<std::string>(&owner)) {
    return {protocol::ResourceType::topic, *topic, ConfigSource::dynamic_topic, topic_subject(*topic)};
  }
  if (const auto* node = std::get_if<NodeId>(&owner)) {
    return {.name = fmt::format("{}", *node),
            .own_source = ConfigSource::dynamic_broker,
            .subject = fmt::format("broker {}", *node),
            .broker = *node};
  }
  return {.own_source = ConfigSource::dynamic_default_broker, .subject = "the cluster"};
}

// Gives the first of `results` in the answer to `then`, unless it is a refusal.
template <class Request, class Results>
void ask_about(Operation& operation, const ConfigResource& resource, Request request, Results results, auto then) {
  using Answer = Result<typename Request::Response>;
  const auto on_answer = [=, &operation](const Answer& answer) {
    if (!answer) return operation.setback(answer.error());
    if (((*answer).*results).empty()) return operation.retry(unanswered(resource.subject));
    const auto& result = ((*answer).*results).front();
    if (result.error == ErrorCode::none) return then(result);
    if (result.error == ErrorCode::unknown_topic_or_partition)
      return operation.fail(refusal(result.error, resource.subject));
    operation.setback(refusal(result.error, resource.subject, result.error_message));
  };
  operation.fetch_metadata(std::vector<std::string>{}, [=, &operation](const Brokers::Answer& live) {
    if (resource.name.size() > max_wire_name)
      return operation.fail(refusal(ErrorCode::invalid_topic_exception, resource.subject));
    if (resource.broker && !operation.brokers().knows(*resource.broker)) {
      return operation.fail({ErrorCode::invalid_request, fmt::format("the cluster has no live {}", resource.subject),
                             "start it, or check its id"});
    }
    Channel& channel =
        resource.broker ? operation.brokers().channel(*resource.broker, Brokers::Lane::questions) : *live.from;
    channel.call(request, {}, operation.guard(Callback<Answer>{on_answer}));
  });
}

protocol::IncrementalAlterConfigsRequest change_request(const ConfigResource& resource,
                                                        const std::vector<SettingChange>& changes) {
  constexpr std::int8_t set = 0, remove = 1;
  protocol::IncrementalAlterConfigsRequest request;
  request.resources.push_back({resource.type, resource.name});
  for (const auto& [name, value] : changes) request.resources[0].configs.push_back({name, value ? set : remove, value});
  return request;
}

bool shows_changes(const DescribeConfigsResponse& response, ConfigSource own_source,
                   const std::vector<SettingChange>& changes) {
  if (response.results.empty()) return false;
  const auto& configs = response.results.front().configs;
  return std::ranges::all_of(changes, [&](const SettingChange& change) {
    const auto found = std::ranges::find(configs, change.name, &DescribeConfigsResponse::Config::name);
    if (found == configs.end() || found->config_source != own_source) return !change.value;
    return change.value && (!found->value || trim(*found->value) == trim(*change.value));
  });
}

// The next command may meet any broker, and should find the new settings in force there.
void await_settings(Operation& operation, const Finish<void>& finish, const ConfigResource& resource,
                    const std::vector<SettingChange>& changes) {
  operation.fetch_metadata(std::vector<std::string>{}, [=, &operation](const Brokers::Answer& live) {
    std::vector<NodeId> nodes;
    for (const auto& broker : live.metadata.brokers) {
      if (!resource.broker || broker.node_id == resource.broker) nodes.push_back(broker.node_id);
    }
    DescribeConfigsRequest request;
    request.resources.push_back({resource.type, resource.name});
    const auto pending = std::make_shared<std::size_t>(nodes.size());
    for (const NodeId node : nodes) {
      Callback<Result<DescribeConfigsResponse>> on_answer =
          [=, &operation](const Result<DescribeConfigsResponse>& answer) {
            if (answer && !shows_changes(*answer, resource.own_source, changes))
              return operation.retry(unanswered(resource.subject));
            if (--*pending == 0) finish({});
          };
      operation.brokers()
          .channel(node, Brokers::Lane::questions)
          .call(request, {}, operation.guard(std::move(on_answer)));
    }
  });
}

}  // namespace

void describe_settings(Operation& operation, const Finish<std::vector<SettingInfo>>& finish,
                       const SettingOwner& owner) {
  const ConfigResource resource = resource_of(owner);
  operation.retry_if_silent();
  DescribeConfigsRequest request{.include_documentation = true};
  request.resources.push_back({resource.type, resource.name});
  ask_about(operation, resource, request, &DescribeConfigsResponse::results,
            [finish](const DescribeConfigsResponse::Resource& result) {
              std::vector<SettingInfo> settings;
              for (const auto& each : result.configs) {
                settings.push_back(
                    {each.name, each.value, each.config_source, each.read_only, each.documentation.value_or("")});
              }
              std::ranges::sort(settings, {}, &SettingInfo::name);
              finish(std::move(settings));
            });
}

void check_settings(Operation& operation, const Finish<void>& finish, const SettingOwner& owner,
                    const std::vector<SettingChange>& changes) {
  if (!settings_fit(operation, changes)) return;
  const ConfigResource resource = resource_of(owner);
  protocol::IncrementalAlterConfigsRequest request = change_request(resource, changes);
  request.validate_only = true;
  ask_about(operation, resource, request, &ChangeResponse::responses,
            [finish](const ChangeResponse::Outcome& /*outcome*/) { finish({}); });
}

void alter_settings(Operation& operation, const Finish<void>& finish, const SettingOwner& owner,
                    const std::vector<SettingChange>& changes) {
  if (!settings_fit(operation, changes)) return;
  const ConfigResource resource = resource_of(owner);
  ask_about(operation, resource, change_request(resource, changes), &ChangeResponse::responses,
            [=, &operation](const ChangeResponse::Outcome& /*outcome*/) {
              operation.settle_for(spread_patience, [finish] { finish({}); });
              operation.run([=](Operation& same) { await_settings(same, finish, resource, changes); });
            });
}

}  // namespace klog::client::steps
