// The parts of the settings table, each in the file of its name.
#pragma once

#include "base/strings.h"
#include "config/broker_config.h"
#include "config/settings.h"

namespace klog::config {

std::span<const Setting> node_settings();
std::span<const Setting> log_settings();
std::span<const Setting> replication_settings();
std::span<const Setting> controller_settings();
std::span<const Setting> cleaning_settings();
std::span<const Setting> group_settings();
std::span<const Setting> transaction_settings();
std::span<const Setting> tiering_settings();
std::span<const Setting> security_settings();
std::span<const Setting> operations_settings();
std::span<const Setting> idle_settings();

inline constexpr std::string_view never = "9223372036854775807";

template <class Config, class Field>
Config owner_of(Field Config::*);

// Stores a value in one member of a Config.
template <auto member>
void into(decltype(owner_of(member))& config, const Value& value) {
  using Field = std::remove_reference_t<decltype(config.*member)>;
  if constexpr (std::is_same_v<Field, std::string>) {
    config.*member = value.text;
  } else if constexpr (std::is_same_v<Field, Duration>) {
    config.*member = from_millis(value.number);
  } else if constexpr (std::is_same_v<Field, double>) {
    config.*member = parse_number<double>(value.text).value();
  } else {
    config.*member = static_cast<Field>(value.number);
  }
}

}  // namespace klog::config
