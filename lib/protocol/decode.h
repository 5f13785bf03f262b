// Bytes to values. See codec.h.
#pragma once

#include <algorithm>

#include "protocol/shapes.h"
#include "protocol/wire.h"

namespace klog::protocol {

template <class T>
void decode(Reader& in, T& value);

namespace detail {

// A count is only a claim until the elements have been read, so no more than this is reserved on its word.
inline constexpr std::size_t max_reserved_elements = 1024;

// Visits a struct once for its plain fields, then once for each tag that was sent.
struct FieldReader {
  Reader& in;
  std::optional<std::uint64_t> tag;

  template <class T, class... Options>
  void operator()(const char* name, T& member, Options... options) {
    const Field field{options...};
    if (is_tagged<Options...> ? tag == field.tag : !tag) read(name, member, field);
  }

  template <class T>
  void read(const char* name, T& member, const Field& field) {
    if (in.failed() || !field.exists_in(in.dialect().version)) return;
    decode(in, member);
    if constexpr (Optional<T>) {
      if (!member && in.dialect().version < field.null_since) in.reject("is null");
    }
    if (in.failed()) in.blame(name);
  }
};

template <class T>
void decode_struct(Reader& in, T& value) {
  FieldReader fields{.in = in};
  visit_fields(value, fields);
  for (std::size_t left = in.tag_count(); left > 0 && !in.failed(); --left) {
    const Reader::TaggedField field = in.enter_tag();
    fields.tag = field.tag;
    visit_fields(value, fields);
    in.leave_tag(field);
  }
}

template <Number T>
T decode_number(Reader& in) {
  if constexpr (sizeof(T) == 1) return static_cast<T>(in.int8());
  if constexpr (sizeof(T) == 2) return static_cast<T>(in.int16());
  if constexpr (sizeof(T) == 4) return static_cast<T>(in.int32());
  if constexpr (sizeof(T) == 8) return static_cast<T>(in.int64());
}

// These two return false for null.
inline bool decode_nullable(Reader& in, std::string& value) {
  const std::optional<std::string_view> text = in.string();
  if (text) value = *text;
  return text.has_value();
}

template <Array T>
bool decode_nullable(Reader& in, T& value) {
  const Length count = in.count();
  if (!count) return false;
  value.clear();
  if constexpr (is_a<T, std::vector>) value.reserve(std::min(*count, max_reserved_elements));
  for (std::size_t left = *count; left > 0 && !in.failed(); --left) {
    if constexpr (is_a<T, std::vector>) {
      decode(in, value.emplace_back());
    } else {
      typename ElementOf<T>::type element{};
      decode(in, element);
      value.insert(value.end(), std::move(element));
    }
  }
  return true;
}

template <class T>
void decode_optional(Reader& in, std::optional<T>& value) {
  value = T{};
  if constexpr (std::same_as<T, std::string> || Array<T>) {
    if (!decode_nullable(in, *value)) value.reset();
  } else if (in.int8() < 0) {
    value.reset();
  } else {
    decode(in, *value);
  }
}

template <Variant T, std::size_t... Indexes>
void decode_variant(Reader& in, T& value, std::index_sequence<Indexes...> /*alternatives*/) {
  const std::uint64_t index = in.uvarint();
  if (index >= sizeof...(Indexes)) {
    return in.reject(fmt::format("has type {}, which this release does not know", index),
                     ErrorCode::unsupported_version);
  }
  ((index == Indexes ? decode(in, value.template emplace<Indexes>()) : void()), ...);
}

}  // namespace detail

// Fields that were not sent keep what `value` holds. Faults are left in `in`.
template <class T>
void decode(Reader& in, T& value) {
  if constexpr (Number<T>) {
    value = detail::decode_number<T>(in);
  } else if constexpr (std::same_as<T, Duration>) {
    value = Duration{in.int64()};
  } else if constexpr (std::same_as<T, Uuid>) {
    decode(in, value.high);
    decode(in, value.low);
  } else if constexpr (std::same_as<T, std::string> || Array<T>) {
    if (!detail::decode_nullable(in, value)) in.reject("is null");
  } else if constexpr (Blob<T>) {
    value = T{in.bytes()};
  } else if constexpr (Optional<T>) {
    detail::decode_optional(in, value);
  } else if constexpr (is_a<T, std::pair>) {
    decode(in, value.first);
    decode(in, value.second);
  } else if constexpr (Variant<T>) {
    detail::decode_variant(in, value, std::make_index_sequence<std::variant_size_v<T>>{});
  } else {
    detail::decode_struct(in, value);
  }
}

}  // namespace klog::protocol
