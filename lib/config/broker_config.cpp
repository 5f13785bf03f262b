#include "config/broker_config.h"

#include <algorithm>

#include "base/strings.h"
#include "config/endpoints.h"
#include "config/security.h"
#include "config/settings.h"

namespace klog::config {
namespace {

// Another name of Kafka's for a setting, which counts only where the setting itself is absent.
struct Alias {
  std::string_view name, of;
  std::int64_t unit = 0;  // Milliseconds, if it counts in something larger.
};
constexpr Alias aliases[] = {
    {.name = "broker.id", .of = "node.id"},
    {.name = "log.dir", .of = "log.dirs"},
    {.name = "log.roll.hours", .of = "log.roll.ms", .unit = 3'600'000},
    {.name = "log.retention.minutes", .of = "log.retention.ms", .unit = 60'000},
    {.name = "log.retention.hours", .of = "log.retention.ms", .unit = 3'600'000},
};

Status resolve_aliases(Properties& properties) {
  for (const Alias& alias : aliases) {
    auto entry = properties.extract(std::string{alias.name});
    if (!entry) continue;
    if (alias.unit != 0) {
      const Setting count{.type = Type::int32, .min = -1};
      const Value value = KLOG_TRY(count.parse(alias.name, entry.mapped()));
      entry.mapped() = std::to_string(std::max<std::int64_t>(value.number * alias.unit, -1));
    }
    properties.emplace(alias.of, entry.mapped());
  }
  return {};
}

Status apply_setting(BrokerConfig& config, const std::string& name, std::string_view text) {
  KLOG_TRY(check_is_honoured(name, trim(text)));
  if (name.starts_with(listener_prefix)) return apply_listener_setting(config, name, text);
  const auto found = find_broker_setting(name);
  if (!found && std::ranges::count(kafka_setting_names(), name) == 0) return fail(found.error());
  if (!found || !(*found)->has_effect()) {
    config.warnings.push_back(fmt::format("{} is a Kafka setting that has no effect in klog", printable(name)));
  }
  if (!found) return {};

  const Setting& setting = **found;
  const Value value = KLOG_TRY(setting.parse(name, text));
  setting.apply(config, value);
  setting.apply(config.groups, value);
  setting.apply(config.transactions, value);
  setting.apply(config.tiering, value);
  setting.apply(config.topic_defaults, value);
  config.given.emplace(name, value.text);
  return {};
}

Status choose_data_directory(BrokerConfig& config) {
  const auto directories = split_list(config.text_of("log.dirs"));
  if (directories.size() != 1) {
    return fail(ErrorCode::invalid_config, fmt::format("log.dirs names {} directories", directories.size()),
                "a klog node keeps its data in exactly one");
  }
  config.data_directory = directories.front();
  return {};
}

// `name` is of the form group.consumer.*.ms, and has a setting for each bound.
Status check_bounds(std::string_view name, Duration value, Duration least, Duration most) {
  if (least <= value && value <= most) return {};
  return fail(ErrorCode::invalid_config,
              fmt::format("group.consumer.{} is {}, and not from {} to {}", name, to_millis(value), to_millis(least),
                          to_millis(most)),
              fmt::format("change it, or group.consumer.min.{0} and group.consumer.max.{0}", name));
}

Status check_groups(const GroupConfig& groups) {
  KLOG_TRY(check_bounds("session.timeout.ms", groups.consumer_session_timeout, groups.consumer_min_session_timeout,
                        groups.consumer_max_session_timeout));
  KLOG_TRY(check_bounds("heartbeat.interval.ms", groups.consumer_heartbeat_interval,
                        groups.consumer_min_heartbeat_interval, groups.consumer_max_heartbeat_interval));
  if (groups.consumer_heartbeat_interval >= groups.consumer_session_timeout) {
    return fail(ErrorCode::invalid_config,
                "group.consumer.heartbeat.interval.ms is not below group.consumer.session.timeout.ms",
                "members would expire between their heartbeats, so lower the first or raise the second");
  }
  if (groups.consumer_assignors.empty()) {
    return fail(ErrorCode::invalid_config, "group.consumer.assignors is empty", "set it to uniform, range or both");
  }
  return {};
}

}  // namespace

BrokerConfig::BrokerConfig() {
  apply_defaults(*this);
  apply_defaults(tiering);
}

Result<BrokerConfig> BrokerConfig::parse(const Properties& properties) {
  Properties resolved = properties;
  KLOG_TRY(resolve_aliases(resolved));
  BrokerConfig config;
  for (const auto& [name, text] : resolved) KLOG_TRY(apply_setting(config, name, text));

  if (!config.is_broker && !config.is_controller) {
    return fail(ErrorCode::invalid_config, "process.roles is empty", "set it to broker, controller or both");
  }
  if (config.heartbeat_interval >= config.session_timeout) {
    return fail(ErrorCode::invalid_config, "broker.heartbeat.interval.ms is not below broker.session.timeout.ms",
                "a broker would be fenced between its heartbeats, so lower the first or raise the second");
  }
  KLOG_TRY(choose_data_directory(config));
  KLOG_TRY(resolve_endpoints(config));
  KLOG_TRY(resolve_authorizer(config));
  KLOG_TRY(check_groups(config.groups));
  return config;
}

std::string_view BrokerConfig::text_of(std::string_view name) const {
  const auto found = given.find(name);
  return found != given.end() ? found->second : find_broker_setting(name).value()->default_value;
}

}  // namespace klog::config
