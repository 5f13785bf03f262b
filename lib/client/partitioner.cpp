#include "client/partitioner.h"

#include <zlib.h>

namespace klog::client {

// MurmurHash2 with the seed that Kafka chose, reading words as little-endian on every machine.
std::uint32_t murmur2(std::string_view bytes) {
  constexpr std::uint32_t seed = 0x9747b28c, multiplier = 0x5bd1e995;
  const auto word = [&](std::size_t length) {
    std::uint32_t value = 0;
    for (std::size_t i = 0; i < length; ++i) value |= std::uint32_t{static_cast<unsigned char>(bytes[i])} << (8 * i);
    return value;
  };
  std::uint32_t hash = seed ^ static_cast<std::uint32_t>(bytes.size());
  for (; bytes.size() >= 4; bytes.remove_prefix(4)) {
    const std::uint32_t mixed = word(4) * multiplier;
    hash = (hash * multiplier) ^ ((mixed ^ (mixed >> 24)) * multiplier);
  }
  if (!bytes.empty()) hash = (hash ^ word(bytes.size())) * multiplier;
  hash = (hash ^ (hash >> 13)) * multiplier;
  return hash ^ (hash >> 15);
}

std::optional<PartitionId> partition_of(Partitioning rule, std::optional<std::string_view> key, std::size_t count) {
  if (!key || rule == Partitioning::round_robin) return std::nullopt;
  if (rule == Partitioning::murmur2) return static_cast<PartitionId>((murmur2(*key) & 0x7fffffff) % count);
  if (key->empty()) return std::nullopt;
  return static_cast<PartitionId>(crc32_z(0, reinterpret_cast<const Bytef*>(key->data()), key->size()) % count);
}

}  // namespace klog::client
