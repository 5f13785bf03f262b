// AlterConfigs, which replaces all the settings of a resource, and IncrementalAlterConfigs, which edits them.
#include "base/strings.h"
#include "broker/admin.h"
#include "broker/handlers.h"

namespace klog::broker {
namespace {

using controller::AlterSettings;

Result<AlterSettings::Verb> verb_of(const AlterConfigsRequest::Config& /*config*/) { return AlterSettings::Verb::set; }

Result<AlterSettings::Verb> verb_of(const IncrementalAlterConfigsRequest::Config& config) {
  const auto verb = static_cast<AlterSettings::Verb>(config.config_operation);
  if (verb >= AlterSettings::Verb::set && verb <= AlterSettings::Verb::subtract) return verb;
  return fail(ErrorCode::invalid_request, fmt::format("{} is no operation on a setting", config.config_operation));
}

template <class Wanted>
Result<AlterSettings::Resource> translate_settings(const Wanted& wanted) {
  AlterSettings::Resource resource;
  const std::string& name = wanted.resource_name;
  if (wanted.resource_type == ResourceType::topic) {
    resource = {.scope = AlterSettings::Scope::topic, .topic = name};
  } else if (wanted.resource_type != ResourceType::broker) {
    return fail(ErrorCode::invalid_request, "klog has settings only for topics and brokers");
  } else if (name.empty()) {
    resource = {.scope = AlterSettings::Scope::cluster};
  } else if (const auto id = parse_integer<std::int32_t>(name)) {
    resource = {.scope = AlterSettings::Scope::broker, .broker = NodeId{*id}};
  } else {
    return fail(ErrorCode::invalid_request, fmt::format("{} is no broker id", quote(name)),
                "give a number, or nothing for all brokers");
  }
  for (const auto& config : wanted.configs) {
    const AlterSettings::Verb verb = KLOG_TRY(verb_of(config));
    if (!config.value && verb != AlterSettings::Verb::remove) {
      return fail(ErrorCode::invalid_request, fmt::format("the setting {} has no value", quote(config.name)));
    }
    resource.edits.push_back({config.name, verb, config.value.value_or("")});
  }
  return resource;
}

template <class Request, class Response>
void alter_settings(Broker& broker, const Request& request, bool replace, Reply<Response> reply) {
  Response response;
  AlterSettings change{.replace = replace, .validate_only = request.validate_only};
  for (const auto& wanted : request.resources) {
    response.responses.push_back({.resource_type = wanted.resource_type, .resource_name = wanted.resource_name});
    if (auto resource = translate_settings(wanted)) {
      change.resources.push_back(*std::move(resource));
    } else {
      set_error(response.responses.back(), resource.error());
    }
  }

  auto done = [response = std::move(response),
               reply = std::move(reply)](const Result<AlterSettings::Response>& altered) mutable {
    std::size_t next = 0;
    for (auto& result : response.responses) {
      if (result.error != ErrorCode::none) continue;
      if (!altered) {
        set_error(result, altered.error());
      } else if (next >= altered->resources.size()) {
        set_error(result, Error{.cause = "the controller left this resource out"});
      } else if (const auto& error = altered->resources[next++].error) {
        set_error(result, *error);
      }
    }
    reply.send(response);
  };
  ask_controller(broker, std::move(change), usual_timeout_ms, std::move(done));
}

}  // namespace

void handle(Broker& broker, const AlterConfigsRequest& request, Reply<AlterConfigsResponse> reply) {
  alter_settings(broker, request, /*replace=*/true, std::move(reply));
}

void handle(Broker& broker, const IncrementalAlterConfigsRequest& request,
            Reply<IncrementalAlterConfigsResponse> reply) {
  alter_settings(broker, request, /*replace=*/false, std::move(reply));
}

}  // namespace klog::broker
