// Any message or record as JSON, from the same list of fields that encodes it. Costly to instantiate, like codec.h.
#pragma once

#include "base/json_writer.h"
#include "protocol/shapes.h"

namespace klog::protocol {

// Writes the fields that `version` has. Errors go by name, Bytes and Payloads by their size, a Duration in
// milliseconds, a map as an object if its keys are strings and else as an array of pairs, and a variant as
// {"type":INDEX,"value":...}.
template <class T>
void write_json(JsonWriter& json, const T& value, Version version = newest_version) {
  if constexpr (std::integral<T> || std::same_as<T, ErrorCode> || std::same_as<T, Uuid> ||
                std::same_as<T, std::string>) {
    json.value(value);
  } else if constexpr (std::is_enum_v<T>) {
    json.value(std::to_underlying(value));
  } else if constexpr (std::same_as<T, Duration>) {
    json.value(to_millis(value));
  } else if constexpr (Blob<T>) {
    json.begin_object().field("bytes", value.size()).end_object();
  } else if constexpr (Optional<T>) {
    value ? write_json(json, *value, version) : void(json.null());
  } else if constexpr (requires { requires std::same_as<typename T::key_type, std::string> && is_a<T, std::map>; }) {
    json.begin_object();
    for (const auto& [name, member] : value) write_json(json.key(name), member, version);
    json.end_object();
  } else if constexpr (Array<T>) {
    json.begin_array();
    for (const auto& element : value) write_json(json, element, version);
    json.end_array();
  } else if constexpr (is_a<T, std::pair>) {
    write_json(json.begin_array(), value.first, version);
    write_json(json, value.second, version);
    json.end_array();
  } else if constexpr (Variant<T>) {
    json.begin_object().field("type", value.index()).key("value");
    std::visit([&](const auto& alternative) { write_json(json, alternative, version); }, value);
    json.end_object();
  } else {
    auto write = [&](const char* name, const auto& member, auto... options) {
      if (Field{options...}.exists_in(version)) write_json(json.key(name), member, version);
    };
    json.begin_object();
    visit_fields(value, write);
    json.end_object();
  }
}

template <class T>
std::string to_json(const T& value, Version version = newest_version) {
  std::string text;
  JsonWriter json{text};
  write_json(json, value, version);
  return text;
}

}  // namespace klog::protocol
