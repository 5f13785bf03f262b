// What kind of thing a member is, for the code that visits fields.
#pragma once

#include <concepts>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "base/address.h"
#include "base/result.h"
#include "base/time.h"
#include "protocol/fields.h"
#include "runtime/payload.h"

namespace klog::protocol {

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <class... Args, template <class...> class Template>
inline constexpr bool is_a<Template<Args...>, Template> = true;

template <class T>
concept Number = std::integral<T> || std::is_enum_v<T>;
template <class T>
concept Blob = std::same_as<T, Bytes> || std::same_as<T, Payload>;
template <class T>
concept Array = is_a<T, std::vector> || is_a<T, std::set> || is_a<T, std::map>;
template <class T>
concept Optional = is_a<T, std::optional>;
template <class T>
concept Variant = is_a<T, std::variant>;

// A map's element without the const on its key.
template <Array T>
struct ElementOf : std::type_identity<typename T::value_type> {};
template <class Key, class Value, class... Rest>
struct ElementOf<std::map<Key, Value, Rest...>> : std::type_identity<std::pair<Key, Value>> {};

// Calls a struct's fields(), or stands in for it where the type knows nothing of this module.
template <class Self>
void visit_fields(Self& self, auto& visit) {
  using T = std::remove_const_t<Self>;
  if constexpr (std::same_as<T, Address>) {
    visit("host", self.host);
    visit("port", self.port);
  } else if constexpr (std::same_as<T, TopicPartition>) {
    visit("topic", self.topic);
    visit("partition", self.partition);
  } else if constexpr (std::same_as<T, Error>) {
    visit("code", self.code);
    visit("cause", self.cause);
    visit("fix", self.fix);
  } else if constexpr (!std::is_empty_v<T>) {
    T::fields(self, visit);
  }
}

}  // namespace klog::protocol
