// The one table of settings, which drives parsing, DescribeConfigs and docs/settings.md.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "base/result.h"

namespace klog::config {

struct BrokerConfig;
struct GroupConfig;
struct TieringConfig;
struct TopicConfig;
struct TransactionConfig;

// Numbered as in DescribeConfigs.
enum class Type : std::int8_t { boolean = 1, string = 2, int32 = 3, int64 = 5, real = 6, list = 7, password = 9 };

// A checked value. `number` is the integer, 0 or 1 for a boolean, the index of a choice, or a bit for each choice in a
// list.
struct Value {
  std::string text;  // In its usual spelling.
  std::int64_t number = 0;
};

struct Setting {
  // Kafka's behaviour that klog lacks. The value is checked and stored, and whoever sets it is told.
  struct NoEffect {};
  // Read by BrokerConfig::parse together with others.
  struct Combined {};
  template <class Config>
  using Store = void (*)(Config&, const Value&);

  std::string_view name;        // On a broker; empty if only a topic has it.
  std::string_view topic_name;  // On a topic, where it overrides the broker's; empty if only a broker has it.
  Type type = Type::int64;
  std::string_view default_value;
  std::int64_t min = 0;
  std::int64_t max = std::numeric_limits<std::int64_t>::max();
  std::string_view choices;  // Separated by commas; empty if any text will do.
  std::variant<NoEffect, Combined, Store<BrokerConfig>, Store<GroupConfig>, Store<TransactionConfig>,
               Store<TieringConfig>, Store<TopicConfig>>
      target;
  std::string_view description;
  bool is_dynamic = false;  // It can change while a broker runs, though it is no default of a topic setting.

  bool has_effect() const { return !std::holds_alternative<NoEffect>(target); }
  template <class Config>
  bool applies_to() const {
    return std::holds_alternative<Store<Config>>(target);
  }
  // Does nothing if the setting is not one of this Config's members.
  template <class Config>
  void apply(Config& config, const Value& value) const {
    if (applies_to<Config>()) std::get<Store<Config>>(target)(config, value);
  }

  // Such as "an integer from 1 to 32767".
  std::string allowed() const;
  // `spelt` is the name that the user wrote, for the error.
  Result<Value> parse(std::string_view spelt, std::string_view text) const;
};

// How the description of every setting without effect begins, so that a client can tell from DescribeConfigs.
inline constexpr std::string_view no_effect_notice = "Has no effect in klog";

std::span<const Setting> settings();
template <class Config>
void apply_defaults(Config& config) {
  for (const Setting& setting : settings()) {
    if (setting.applies_to<Config>()) setting.apply(config, *setting.parse(setting.name, setting.default_value));
  }
}
// An unknown name is `invalid_config`, with the nearest known one.
Result<const Setting*> find_broker_setting(std::string_view name);
Result<const Setting*> find_topic_setting(std::string_view name);

// The names of Apache Kafka's broker settings, whether or not klog has a use for them.
std::vector<std::string_view> kafka_setting_names();

}  // namespace klog::config
