// A fuzz target feeds any bytes to some parsers, and asserts what must hold of whatever they accept.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"
#include "runtime/payload.h"

namespace klog::fuzz {

using Seeds = std::vector<std::string>;

struct Target {
  std::string_view name;
  void (*run)(std::string_view input);
  Seeds (*seeds)();  // Sound inputs to start from, the same every time.
};

extern const Target requests, responses, batches, codecs, peers, segments, state_files, journal, internal_topics,
    metadata_records, properties, record_input, formats, patterns, s3_text, logins;

// These take from the front of an input, and give zeros or less where it has run out.
inline std::uint8_t take_byte(std::string_view& input) {
  if (input.empty()) return 0;
  const auto byte = static_cast<std::uint8_t>(input.front());
  input.remove_prefix(1);
  return byte;
}

// A byte of length, and that many bytes.
inline std::string_view take_piece(std::string_view& input) {
  const std::size_t length = take_byte(input);
  const std::string_view taken = input.substr(0, length);
  input.remove_prefix(taken.size());
  return taken;
}

// What those two read.
inline std::string byte_of(std::size_t number) { return {static_cast<char>(number)}; }
inline std::string piece_of(std::string_view bytes) {
  bytes = bytes.substr(0, UINT8_MAX);
  return byte_of(bytes.size()).append(bytes);
}

template <class T>
T must(Result<T> result) {
  KLOG_ASSERT(result.has_value(), result.error());
  return detail::take_value(std::move(result));
}

inline Bytes flat(const Payload& payload) { return must(payload.flatten()); }
inline Bytes flat(const Bytes& bytes) { return bytes; }

// Whether the parser accepted. A refusal must say why.
template <class T>
bool accepted(const Result<T>& result) {
  KLOG_ASSERT(result || !result.error().cause.empty(), result.error());
  return result.has_value();
}

// Many inputs may spell one value, but what the encoder makes of it must decode, and encode to the same bytes again.
void check_round_trip(std::string_view input, auto decode, auto encode) {
  const auto value = decode(Bytes::copy_of(input));
  if (!accepted(value)) return;
  const Bytes canonical = flat(encode(*value));
  KLOG_ASSERT(flat(encode(must(decode(canonical)))) == canonical);
}

}  // namespace klog::fuzz
