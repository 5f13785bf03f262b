#pragma once

#include <array>
#include <string_view>

namespace klog::tiered::stores {

using Sha256 = std::array<unsigned char, 32>;

// FIPS 180-4, in portable code.
Sha256 sha256(std::string_view bytes);

}  // namespace klog::tiered::stores
