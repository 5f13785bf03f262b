// klog's own records and peer messages, in the flexible form of Kafka's encoding. fields.h says how to declare one,
// and is all that a header needs; include this file where the coding is done, as it is costly to instantiate.
//
// Releases stay compatible as long as plain fields never change, new fields get a new Tag, and new alternatives go at
// the end of their std::variant, whose index is the type's number. An old reader skips the former and refuses the
// latter.
#pragma once

#include "protocol/decode.h"
#include "protocol/encode.h"

namespace klog::protocol {

// The result shares the large Bytes and Payloads in `value`.
template <class T>
Payload encode_own(const T& value) {
  Writer out{Dialect::own()};
  encode(out, value);
  return std::move(out).finish();
}

// Bytes and Payloads in the result share `bytes`. Fails with `unsupported_version` for an unknown alternative of a
// variant, and otherwise with `corrupt_message`.
template <class T>
Result<T> decode_own(const Bytes& bytes) {
  Reader in{bytes, Dialect::own(), max_message_elements};
  T value{};
  decode(in, value);
  if (in.remaining() > 0) in.reject("has bytes after its end");
  if (in.failed()) return fail(in.error(ErrorCode::corrupt_message, "a message"));
  return value;
}

}  // namespace klog::protocol
