// Values to bytes. See codec.h.
#pragma once

#include <algorithm>

#include "protocol/shapes.h"
#include "protocol/wire.h"

namespace klog::protocol {

template <class T>
void encode(Writer& out, const T& value);

namespace detail {

// The member of `other` that `member` is of `owner`.
template <class Owner, class Member>
const Member& same_member(const Owner& other, const Owner& owner, const Member& member) {
  const auto position = reinterpret_cast<std::uintptr_t>(&member) - reinterpret_cast<std::uintptr_t>(&owner);
  KLOG_ASSERT(position < sizeof(Owner), position);
  return *reinterpret_cast<const Member*>(reinterpret_cast<const char*>(&other) + position);
}

// Whether a tagged field can be left out. A needless "no" costs only bytes, so containers are not looked into.
template <class T>
bool is_default(const T& value, const T& initial) {
  if constexpr (Number<T> || std::same_as<T, Uuid> || std::same_as<T, std::string> || std::same_as<T, Duration>) {
    return value == initial;
  } else if constexpr (Array<T> || Blob<T>) {
    return value.empty() && initial.empty();
  } else if constexpr (Optional<T>) {
    return !value && !initial;
  } else if constexpr (Variant<T> || is_a<T, std::pair>) {
    return false;
  } else {
    bool same = true;
    auto compare = [&](const char*, const auto& member, auto...) {
      same = same && is_default(member, same_member(initial, value, member));
    };
    visit_fields(value, compare);
    return same;
  }
}

// Writes the plain fields of a struct as they are visited, and keeps the tagged ones for the end.
class FieldWriter {
 public:
  explicit FieldWriter(Writer& out) : out_{out} {}

  template <class T>
  void plain(const T& value, const Field& field) {
    if (!field.exists_in(out_.dialect().version)) return;
    if constexpr (Optional<T>) {
      if (!value && out_.dialect().version < field.null_since) return encode(out_, typename T::value_type{});
    }
    encode(out_, value);
  }

  template <class T>
  void tagged(const T& value, const T& initial, const Field& field) {
    if (!field.exists_in(out_.dialect().version) || is_default(value, initial)) return;
    Writer content{out_.dialect()};
    encode(content, value);
    keep(field.tag, std::move(content));
  }

  void finish();

 private:
  void keep(std::uint32_t tag, Writer&& content);

  Writer& out_;
  std::vector<std::pair<std::uint32_t, Payload>> tagged_;
};

template <class T>
void encode_struct(Writer& out, const T& value) {
  FieldWriter fields{out};
  auto write = [&]<class... Options>(const char*, const auto& member, Options... options) {
    if constexpr (is_tagged<Options...>) {
      static const T initial{};
      fields.tagged(member, same_member(initial, value, member), Field{options...});
    } else {
      fields.plain(member, Field{options...});
    }
  };
  visit_fields(value, write);
  fields.finish();
}

template <Number T>
void encode_number(Writer& out, T value) {
  if constexpr (sizeof(T) == 1) out.int8(static_cast<std::int8_t>(value));
  if constexpr (sizeof(T) == 2) out.int16(static_cast<std::int16_t>(value));
  if constexpr (sizeof(T) == 4) out.int32(static_cast<std::int32_t>(value));
  if constexpr (sizeof(T) == 8) out.int64(static_cast<std::int64_t>(value));
}

// Strings and arrays say null with their length; anything else has a byte in front.
template <class T>
void encode_optional(Writer& out, const std::optional<T>& value) {
  if constexpr (std::same_as<T, std::string>) {
    if (!value) out.null_string();
  } else if constexpr (Array<T>) {
    if (!value) out.length(std::nullopt);
  } else {
    out.int8(value ? 1 : -1);
  }
  if (value) encode(out, *value);
}

}  // namespace detail

template <class T>
void encode(Writer& out, const T& value) {
  if constexpr (Number<T>) {
    detail::encode_number(out, value);
  } else if constexpr (std::same_as<T, Duration>) {
    out.int64(value.count());
  } else if constexpr (std::same_as<T, Uuid>) {
    encode(out, value.high);
    encode(out, value.low);
  } else if constexpr (std::same_as<T, std::string>) {
    out.string(value);
  } else if constexpr (Blob<T>) {
    out.length(value.size());
    out.append(value);
  } else if constexpr (Array<T>) {
    out.length(value.size());
    for (const auto& element : value) encode(out, element);
  } else if constexpr (Optional<T>) {
    detail::encode_optional(out, value);
  } else if constexpr (is_a<T, std::pair>) {
    encode(out, value.first);
    encode(out, value.second);
  } else if constexpr (Variant<T>) {
    out.uvarint(value.index());
    std::visit([&](const auto& alternative) { encode(out, alternative); }, value);
  } else {
    detail::encode_struct(out, value);
  }
}

}  // namespace klog::protocol
