// Internal records in the formats of Apache Kafka 4.4. klog writes that of a transaction's state too.
// Each gives nothing for what it cannot read.
#pragma once

#include "tools/internal_records.h"

namespace klog::tools {

std::optional<Decoded> decode_kraft_metadata(const record::Record& record);
// A change of leader or voters, or the start or end of a snapshot.
std::optional<Decoded> decode_kraft_control(const record::Record& record);
std::optional<Decoded> decode_transaction_state(const record::Record& record);

}  // namespace klog::tools
