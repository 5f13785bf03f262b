#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>

#include "base/ids.h"

namespace klog {

// Appends one JSON value to a string, on one line, and puts in the commas. The caller balances the brackets.
//
//   JsonWriter{line}.begin_object().field("offset", offset).field("replicas", nodes).end_object();
class JsonWriter {
 public:
  explicit JsonWriter(std::string& out) : out_{out} {}

  JsonWriter& begin_object() { return open('{'); }
  JsonWriter& end_object() { return close('}'); }
  JsonWriter& begin_array() { return open('['); }
  JsonWriter& end_array() { return close(']'); }
  JsonWriter& key(std::string_view name);

  JsonWriter& null() { return raw("null"); }
  // Text that is JSON already.
  JsonWriter& raw(std::string_view json);
  // JSON is Unicode, so each byte that is not part of a UTF-8 character becomes U+FFFD.
  JsonWriter& value(std::string_view text);

  // Also takes a bool, a number (null if not finite), an id, an optional (null if empty), a range (an array), and
  // whatever else fmt can print, such as an ErrorCode, a Uuid or an Address, which becomes a string.
  template <class T>
  JsonWriter& value(const T& item) {
    if constexpr (std::convertible_to<const T&, std::string_view>) {
      return value(std::string_view{item});
    } else if constexpr (std::same_as<T, bool>) {
      return raw(item ? "true" : "false");
    } else if constexpr (std::signed_integral<T> || Id<T>) {
      return number(static_cast<std::int64_t>(item));
    } else if constexpr (std::unsigned_integral<T>) {
      return number(static_cast<std::uint64_t>(item));
    } else if constexpr (std::floating_point<T>) {
      return number(static_cast<double>(item));
    } else if constexpr (requires { item.has_value(); }) {
      return item ? value(*item) : null();
    } else if constexpr (std::ranges::range<const T>) {
      begin_array();
      for (const auto& element : item) value(element);
      return end_array();
    } else {
      return value(fmt::format("{}", item));
    }
  }

  JsonWriter& field(std::string_view name, const auto& item) { return key(name).value(item); }

 private:
  JsonWriter& open(char bracket);
  JsonWriter& close(char bracket);
  JsonWriter& number(std::int64_t amount);
  JsonWriter& number(std::uint64_t amount);
  JsonWriter& number(double amount);
  void separate();

  std::string& out_;
  bool after_value_ = false;
};

}  // namespace klog
