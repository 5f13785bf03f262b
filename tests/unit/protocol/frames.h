// Bytes as the protocol tests write and compare them.
#pragma once

#include <charconv>

#include "base/strings.h"
#include "runtime/payload.h"
#include "support/test.h"

namespace klog::protocol {

// Words in hex, or in quotes for text: "0002 'hi' ff".
inline Bytes wire(std::string_view words) {
  std::string bytes;
  for (const std::string_view word : split_list(words, ' ')) {
    if (word.starts_with('\'')) {
      bytes += word.substr(1, word.size() - 2);
      continue;
    }
    REQUIRE(word.size() % 2 == 0);
    for (std::size_t at = 0; at < word.size(); at += 2) {
      unsigned char byte = 0;
      std::from_chars(&word[at], &word[at] + 2, byte, 16);
      bytes += static_cast<char>(byte);
    }
  }
  return Bytes{std::move(bytes)};
}

inline Bytes flat(const Payload& payload) { return must(payload.flatten()); }

template <class T>
std::string complaint(const Result<T>& result) {
  return result ? "" : result.error().cause;
}

}  // namespace klog::protocol

template <>
struct Catch::StringMaker<klog::Bytes> {
  static std::string convert(const klog::Bytes& bytes) { return klog::printable(bytes.view()); }
};
