#include "base/crc32c.h"

#include <isa-l/crc.h>

namespace klog {

std::uint32_t crc32c(std::string_view bytes, std::uint32_t seed) {
  constexpr std::size_t step = std::size_t{1} << 30;  // ISA-L takes the length as an int.
  std::uint32_t state = ~seed;
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, step);
    // ISA-L only reads the buffer, though its signature lacks the const.
    auto* data = reinterpret_cast<unsigned char*>(const_cast<char*>(part.data()));
    state = crc32_iscsi(data, static_cast<int>(part.size()), state);
    bytes.remove_prefix(part.size());
  }
  return ~state;
}

}  // namespace klog
