// Prints the field list of each of Kafka's messages as a line of JSON, for test_schemas.py.
#include "protocol/json.h"
#include "support/kafka_requests.h"

namespace klog::protocol {
namespace {

// In the words of Kafka's schemas, but "struct" for any struct.
template <class T>
std::string wire_type() {
  if constexpr (std::same_as<T, bool>) {
    return "bool";
  } else if constexpr (Number<T>) {
    return fmt::format("{}int{}", std::is_unsigned_v<T> ? "u" : "", 8 * sizeof(T));
  } else if constexpr (std::same_as<T, Uuid>) {
    return "uuid";
  } else if constexpr (std::same_as<T, std::string>) {
    return "string";
  } else if constexpr (Blob<T>) {
    return std::same_as<T, Payload> ? "records" : "bytes";
  } else if constexpr (Optional<T> || Array<T>) {
    return (Array<T> ? "[]" : "") + wire_type<typename T::value_type>();
  } else {
    return "struct";
  }
}

template <class T>
void describe_fields(JsonWriter& json);

template <class T>
void describe_field(JsonWriter& json, const char* name, const T& initial, const Field& field, bool tagged) {
  json.begin_object().field("name", name).field("type", wire_type<T>());
  json.field("since", field.since).field("until", field.until);
  json.field("null_since", Optional<T> ? std::optional{field.null_since} : std::nullopt);
  json.field("tag", tagged ? std::optional{field.tag} : std::nullopt);
  if constexpr (Optional<T>) {
    json.field("default", initial ? "set" : std::optional<std::string>{});
  } else if constexpr (Array<T> || Blob<T>) {
    json.field("default", initial.size());
  } else if constexpr (Number<T> || std::same_as<T, Uuid> || std::same_as<T, std::string>) {
    write_json(json.key("default"), initial);
  }
  describe_fields<T>(json);
  json.end_object();
}

// Adds "fields" if T is a struct or holds one.
template <class T>
void describe_fields(JsonWriter& json) {
  auto describe = [&]<class... Options>(const char* name, const auto& member, Options... options) {
    describe_field(json, name, member, Field{options...}, is_tagged<Options...>);
  };
  if constexpr (Optional<T> || Array<T>) {
    describe_fields<typename T::value_type>(json);
  } else if constexpr (std::is_class_v<T> && !Blob<T> && !std::same_as<T, Uuid> && !std::same_as<T, std::string>) {
    const T initial{};
    json.key("fields").begin_array();
    T::fields(initial, describe);
    json.end_array();
  }
}

template <class Message>
void print_schema(std::string_view kind) {
  constexpr Api api = Message::api;
  std::string line;
  JsonWriter json{line};
  json.begin_object().field("name", fmt::format("{}{}", api.name, kind)).field("key", api.key);
  json.field("min_version", api.min_version).field("max_version", api.max_version);
  json.field("flexible_since", api.flexible_since);
  describe_fields<Message>(json);
  json.end_object();
  fmt::print("{}\n", line);
}

}  // namespace
}  // namespace klog::protocol

int main() {
  klog::protocol::for_each_request([]<class Request>(const Request&) {
    klog::protocol::print_schema<Request>("Request");
    klog::protocol::print_schema<typename Request::Response>("Response");
  });
}
