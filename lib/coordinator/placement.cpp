#include "coordinator/placement.h"

#include <algorithm>
#include <cstdint>

#include "base/strings.h"

namespace klog::coordinator {
namespace {

// Takes one character off the front. As in Java, a byte that is not UTF-8 reads as U+FFFD.
std::uint32_t take_code_point(std::string_view& text) {
  const std::size_t length = utf8_length(text);
  std::uint32_t point = length == 0 ? 0xfffd : static_cast<unsigned char>(text[0]);
  if (length > 1) point &= 0xffU >> (length + 1);
  for (std::size_t i = 1; i < length; ++i) point = point << 6 | (static_cast<unsigned char>(text[i]) & 0x3fU);
  text.remove_prefix(std::max<std::size_t>(length, 1));
  return point;
}

}  // namespace

PartitionId partition_for(std::string_view key, std::size_t partition_count) {
  std::uint32_t hash = 0;  // Over UTF-16 units.
  while (!key.empty()) {
    const std::uint32_t point = take_code_point(key);
    if (point > 0xffff) hash = hash * 31 + 0xd800 + ((point - 0x10000) >> 10);
    hash = hash * 31 + (point > 0xffff ? 0xdc00 + (point & 0x3ff) : point);
  }
  // The absolute value, where that of the lowest integer is 0.
  const std::uint32_t magnitude = (hash >> 31 != 0 ? -hash : hash) & 0x7fffffff;
  return static_cast<PartitionId>(magnitude % partition_count);
}

}  // namespace klog::coordinator
