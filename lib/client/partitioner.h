// Which partition gets a record that names none.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "base/ids.h"

namespace klog::client {

// Records without a key take turns under all three.
enum class Partitioning : std::uint8_t {
  murmur2,      // Of the key, as the Java client does.
  crc32,        // Of the key, as librdkafka does by default. An empty key counts as none.
  round_robin,  // Keys are ignored.
};

// Gives a partition below `count`; any other fails the record. It runs on the client's loop.
using CustomPartitioner = std::function<PartitionId(std::string_view topic, std::optional<std::string_view> key,
                                                    std::optional<std::string_view> value, std::size_t count)>;

std::uint32_t murmur2(std::string_view bytes);

// The partition, of `count`, that a key is bound to. Nothing if the record may go anywhere.
std::optional<PartitionId> partition_of(Partitioning rule, std::optional<std::string_view> key, std::size_t count);

}  // namespace klog::client
