#pragma once

#include <cstdint>
#include <string_view>

namespace klog {

// CRC-32C (Castagnoli), with the best instructions that this processor has. `seed` is the CRC of the bytes before.
std::uint32_t crc32c(std::string_view bytes, std::uint32_t seed = 0);

}  // namespace klog
