// The bytes of a coordinator's records. A key starts with its type and a value with its version, each in two bytes.
#pragma once

#include "base/endian.h"
#include "protocol/codec.h"

namespace klog::coordinator {

inline constexpr protocol::Version never_flexible = protocol::newest_version;

inline protocol::Dialect record_dialect(protocol::Version version, protocol::Version flexible_since) {
  return protocol::Dialect::of({.flexible_since = flexible_since}, version);
}

inline std::int16_t prefix_of(std::string_view bytes) {
  return bytes.size() < 2 ? std::int16_t{-1} : load_big<std::int16_t>(bytes.data());
}

Bytes pack(std::int16_t prefix, const auto& fields, protocol::Dialect dialect) {
  protocol::Writer out{dialect};
  out.int16(prefix);
  protocol::encode(out, fields);
  return std::move(out).finish().flatten().value();
}

template <class Value>
Bytes pack_key(const typename Value::Key& key) {
  return pack(Value::format.type, key, record_dialect(0, never_flexible));
}

template <class Value>
Bytes pack_value(const Value& value, protocol::Version version = Value::format.version) {
  return pack(version, value, record_dialect(version, Value::format.flexible_since));
}

template <class T>
Result<T> unpack(std::string_view bytes, protocol::Dialect dialect) {
  const Bytes own = Bytes::copy_of(bytes);
  protocol::Reader in{own, dialect, protocol::max_message_elements};
  in.int16();
  T fields;
  protocol::decode(in, fields);
  if (in.failed()) return fail(in.error(ErrorCode::corrupt_message, "a coordinator's record"));
  return fields;
}

template <class Value>
Result<typename Value::Key> unpack_key(std::string_view bytes) {
  return unpack<typename Value::Key>(bytes, record_dialect(0, never_flexible));
}

template <class Value>
Result<Value> unpack_value(std::string_view bytes) {
  return unpack<Value>(bytes, record_dialect(prefix_of(bytes), Value::format.flexible_since));
}

}  // namespace klog::coordinator
