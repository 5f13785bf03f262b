// The steps of BrokerConfig::parse() that concern security.
#pragma once

#include "config/broker_config.h"

namespace klog::config {

inline constexpr std::string_view listener_prefix = "listener.name.";

// Refuses a setting of Kafka's that would name users or guard the cluster there, and would not here.
Status check_is_honoured(std::string_view name, std::string_view text);
// Takes a setting that starts with the prefix.
Status apply_listener_setting(BrokerConfig& config, std::string_view name, std::string_view text);
Result<ListenerSecurity> security_of(const BrokerConfig& config, const std::string& listener);
Status resolve_authorizer(BrokerConfig& config);
// A misspelt name must not leave a listener open.
Status check_listener_names(BrokerConfig& config, const std::set<std::string>& listeners);

}  // namespace klog::config
