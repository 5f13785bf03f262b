#include "metadata/records.h"

#include <algorithm>

#include "protocol/codec.h"

namespace klog::metadata {

// Flattening fails only for file regions, and records hold none.
Bytes encode(const Records& records) { return *protocol::encode_own(records).flatten(); }

Result<Records> decode(Bytes bytes) { return protocol::decode_own<Records>(bytes); }

bool contains(const Nodes& nodes, NodeId node) { return std::ranges::find(nodes, node) != nodes.end(); }

}  // namespace klog::metadata
