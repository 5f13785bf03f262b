#pragma once

#include "protocol/fields.h"

namespace klog::coordinator {

// What a kind of record declares as its `format`, beside its `Key`.
struct Format {
  std::int16_t type;
  protocol::Version version;  // The newest, which is the one that is written.
  protocol::Version flexible_since;
};

}  // namespace klog::coordinator
