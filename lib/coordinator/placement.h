#pragma once

#include <cstddef>
#include <string_view>

#include "base/ids.h"

namespace klog::coordinator {

// The partition that holds a group or a transaction. It is Kafka's choice, made from Java's String.hashCode().
PartitionId partition_for(std::string_view key, std::size_t partition_count);

}  // namespace klog::coordinator
