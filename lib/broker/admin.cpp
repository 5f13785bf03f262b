#include "broker/admin.h"

#include "base/strings.h"
#include "config/settings.h"

namespace klog::broker {
namespace {

using DescribedSetting = protocol::DescribeConfigsResponse::Config;
using protocol::ConfigSource;

// The synonyms are the values that apply, the winner first.
DescribedSetting describe_setting(const config::Setting& setting, std::string_view name,
                                  const config::BrokerConfig& broker, const std::string* topic_value) {
  DescribedSetting described{.name = std::string{name},
                             .config_type = static_cast<protocol::ConfigType>(setting.type),
                             .documentation = std::string{setting.description}};
  const std::string broker_name{setting.name.empty() ? name : setting.name};
  if (topic_value != nullptr) described.synonyms.push_back({described.name, *topic_value, ConfigSource::dynamic_topic});
  if (const auto given = broker.given.find(setting.name); given != broker.given.end()) {
    described.synonyms.push_back({broker_name, given->second, ConfigSource::static_broker});
  }
  described.synonyms.push_back({broker_name, std::string{setting.default_value}, ConfigSource::default_value});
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

Status check_not_reserved(std::string_view topic) {
  if (topic != "__consumer_offsets" && topic != "__transaction_state" && topic != "__cluster_metadata") return {};
  return fail(ErrorCode::invalid_request, fmt::format("{} is the name of an internal topic", quote(topic)),
              "choose another name");
}

std::vector<DescribedSetting> describe_topic_settings(const config::BrokerConfig& broker,
                                                      const metadata::Configs& overrides) {
  std::vector<DescribedSetting> described;
  for (const config::Setting& setting : config::settings()) {
    if (setting.topic_name.empty()) continue;
    const auto own = overrides.find(std::string{setting.topic_name});
    described.push_back(
        describe_setting(setting, setting.topic_name, broker, own != overrides.end() ? &own->second : nullptr));
  }
  return described;
}

std::vector<DescribedSetting> describe_broker_settings(const config::BrokerConfig& broker) {
  std::vector<DescribedSetting> described;
  for (const config::Setting& setting : config::settings()) {
    if (setting.name.empty()) continue;
    described.push_back(describe_setting(setting, setting.name, broker, nullptr));
    described.back().read_only = true;
  }
  return described;
}

}  // namespace klog::broker
