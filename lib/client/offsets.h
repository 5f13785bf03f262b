// Places in a log that only its leader can turn into offsets.
#pragma once

#include <variant>

#include "base/ids.h"

namespace klog::client {

struct Earliest {};
// The high watermark, or the last stable offset under `read_committed`.
struct Latest {};

struct OffsetQuery {
  TopicPartition partition;
  std::variant<Earliest, Latest, Timestamp> place;  // A time asks for the first record that is no older.
};

}  // namespace klog::client
