#pragma once

#include <string>

#include "base/random.h"

namespace klog::bench {

// Sixteen letters at random, which an entropy coder halves.
inline void append_random_letters(std::string& text, std::size_t count, Random& random) {
  const std::size_t start = text.size();
  text.resize(start + count);
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < count; ++i, bits >>= 4) {
    if (i % 16 == 0) bits = random.next();
    text[start + i] = static_cast<char>('a' + (bits & 15));
  }
}

}  // namespace klog::bench
