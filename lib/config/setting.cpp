// Finding a setting by name, and checking a value against it.
#include <algorithm>

#include <fmt/ranges.h>

#include "base/strings.h"
#include "config/settings.h"

namespace klog::config {
namespace {

std::int64_t largest(const Setting& setting) {
  return setting.type == Type::int32 ? std::min<std::int64_t>(setting.max, std::numeric_limits<std::int32_t>::max())
                                     : setting.max;
}

std::optional<Value> parse_choice(std::string_view choices, std::string_view text) {
  const auto options = split_list(choices);
  const auto found = std::ranges::find(options, to_lower(text), to_lower);
  if (found == options.end()) return std::nullopt;
  return Value{.text = std::string{*found}, .number = found - options.begin()};
}

std::optional<Value> parse_choices(std::string_view choices, std::string_view text) {
  Value all;
  for (const std::string_view item : split_list(text)) {
    const auto one = parse_choice(choices, item);
    if (!one) return std::nullopt;
    all.text += (all.text.empty() ? "" : ",") + one->text;
    all.number |= std::int64_t{1} << one->number;
  }
  return all;
}

std::optional<Value> parse_value(const Setting& setting, std::string_view text) {
  switch (setting.type) {
    case Type::boolean:
      return parse_choice("false,true", text);
    case Type::int32:
    case Type::int64: {
      const auto number = parse_integer<std::int64_t>(text);
      if (!number || *number < setting.min || *number > largest(setting)) return std::nullopt;
      return Value{.text = std::to_string(*number), .number = *number};
    }
    case Type::real: {
      const auto number = parse_number<double>(text);
      const bool in_range = number >= static_cast<double>(setting.min) && number <= static_cast<double>(setting.max);
      if (!in_range) return std::nullopt;
      break;
    }
    case Type::password:
      break;
    case Type::string:
      if (!setting.choices.empty()) return parse_choice(setting.choices, text);
      break;
    case Type::list:
      if (!setting.choices.empty()) return parse_choices(setting.choices, text);
      break;
  }
  return Value{.text = std::string{text}};
}

const Setting* find_by(std::string_view Setting::* field, std::string_view name) {
  const auto found = std::ranges::find(settings(), name, field);
  return name.empty() || found == settings().end() ? nullptr : &*found;
}

// `known` holds names worth suggesting beside those of the table.
Error unknown_setting(std::string_view scope, std::string_view Setting::* field, std::string_view name,
                      std::vector<std::string_view> known) {
  Error error{.code = ErrorCode::invalid_config, .cause = fmt::format("{} is not a {} setting", quote(name), scope)};
  for (const Setting& setting : settings()) {
    if ((setting.*field).empty()) continue;
    known.insert(known.begin(), setting.*field);
    // The right setting under its name for the other scope, as with retention.ms and log.retention.ms.
    if (name == setting.name || name == setting.topic_name) name = setting.*field;
  }
  if (const auto meant = nearest(name, known)) error.fix = fmt::format("did you mean '{}'?", *meant);
  return error;
}

}  // namespace

std::string Setting::allowed() const {
  if (type == Type::boolean) return "true or false";
  if (type == Type::real) return fmt::format("a number from {} to {}", min, max);
  if (type == Type::int32 || type == Type::int64) {
    if (largest(*this) == std::numeric_limits<std::int64_t>::max()) return fmt::format("an integer from {} up", min);
    return fmt::format("an integer from {} to {}", min, largest(*this));
  }
  if (choices.empty()) return type == Type::list ? "a list" : "text";
  if (type == Type::list) return fmt::format("any of {}, with commas between", fmt::join(split_list(choices), " and "));
  return fmt::format("one of {}", fmt::join(split_list(choices), ", "));
}

Result<Value> Setting::parse(std::string_view spelt, std::string_view text) const {
  constexpr std::size_t longest = 32767;  // What a string on the wire can hold.
  if (auto value = parse_value(*this, trim(text)); value && text.size() <= longest) return *std::move(value);
  return fail(ErrorCode::invalid_config,
              fmt::format("{} cannot be {}", spelt, type == Type::password ? "so long" : quote(text)),
              fmt::format("it takes {}", allowed()));
}

Result<const Setting*> find_broker_setting(std::string_view name) {
  if (const Setting* setting = find_by(&Setting::name, name)) return setting;
  return fail(unknown_setting("broker", &Setting::name, name, kafka_setting_names()));
}

Result<const Setting*> find_topic_setting(std::string_view name) {
  if (const Setting* setting = find_by(&Setting::topic_name, name)) return setting;
  return fail(unknown_setting("topic", &Setting::topic_name, name, {}));
}

}  // namespace klog::config
