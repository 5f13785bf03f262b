#include "broker/admin.h"

#include "base/strings.h"
#include "config/settings.h"
#include "metadata/topic_name.h"

namespace klog::broker {
namespace {

using DescribedSetting = protocol::DescribeConfigsResponse::Config;
using protocol::ConfigSource;

// The synonyms are the values that apply, the winner first.
DescribedSetting describe_setting(const config::Setting& setting, std::string_view name, const Broker& broker,
                                  const metadata::Configs& topic) {
  DescribedSetting described{.name = std::string{name},
                             .config_type = static_cast<protocol::ConfigType>(setting.type),
                             .documentation = std::string{setting.description}};
  const auto look_in = [&](const metadata::Configs& layer, std::string_view key, ConfigSource source) {
    if (const auto found = layer.find(key); found != layer.end())
      described.synonyms.push_back({found->first, found->second, source});
  };
  look_in(topic, setting.topic_name, ConfigSource::dynamic_topic);
  look_in(broker.image().broker_configs(broker.id()), setting.name, ConfigSource::dynamic_broker);
  look_in(broker.image().broker_configs(std::nullopt), setting.name, ConfigSource::dynamic_default_broker);
  look_in(broker.config().given, setting.name, ConfigSource::static_broker);
  described.synonyms.push_back({std::string{setting.name.empty() ? name : setting.name},
                                std::string{setting.default_value}, ConfigSource::default_value});
  described.is_sensitive = setting.type == config::Type::password;
  for (auto& synonym : described.synonyms) {
    if (described.is_sensitive) synonym.value.reset();
  }
  described.value = described.synonyms.front().value;
  described.config_source = described.synonyms.front().source;
  return described;
}

}  // namespace

controller::TopicOutcome outcome_at(const Result<controller::TopicsResponse>& response, std::size_t index) {
  if (!response) return {.error = response.error()};
  if (index < response->topics.size()) return response->topics[index];
  return {.error = Error{.code = ErrorCode::unknown_server_error, .cause = "the controller left this topic out"}};
}

std::optional<Error> outcome_at(const Result<controller::Outcomes>& response, std::size_t index) {
  if (!response) return response.error();
  return index < response->items.size() ? response->items[index].error
                                        : Error{.cause = "the controller left this item out"};
}

Status check_not_reserved(std::string_view topic) {
  if (!metadata::is_internal_topic(topic) && topic != "__cluster_metadata") return {};
  return fail(ErrorCode::invalid_request, fmt::format("{} is the name of an internal topic", quote(topic)),
              "choose another name");
}

std::vector<DescribedSetting> describe_topic_settings(const Broker& broker, const metadata::Configs& overrides) {
  std::vector<DescribedSetting> described;
  for (const config::Setting& setting : config::settings()) {
    if (!setting.topic_name.empty())
      described.push_back(describe_setting(setting, setting.topic_name, broker, overrides));
  }
  return described;
}

std::vector<DescribedSetting> describe_broker_settings(const Broker& broker) {
  std::vector<DescribedSetting> described;
  for (const config::Setting& setting : config::settings()) {
    if (setting.name.empty()) continue;
    described.push_back(describe_setting(setting, setting.name, broker, {}));
    described.back().read_only = setting.topic_name.empty() && !setting.is_dynamic;
  }
  return described;
}

std::vector<DescribedSetting> describe_cluster_settings(const Broker& broker) {
  std::vector<DescribedSetting> described = describe_broker_settings(broker);
  for (DescribedSetting& setting : described) {
    std::erase_if(setting.synonyms,
                  [](const auto& each) { return each.source != ConfigSource::dynamic_default_broker; });
    if (setting.synonyms.empty()) continue;
    setting.value = setting.synonyms.front().value;
    setting.config_source = ConfigSource::dynamic_default_broker;
  }
  std::erase_if(described, [](const DescribedSetting& setting) { return setting.synonyms.empty(); });
  return described;
}

}  // namespace klog::broker
