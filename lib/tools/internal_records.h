// Makes the records that brokers write for themselves readable.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "raft/entry.h"
#include "record/record.h"

namespace klog::tools {

// What a log's records are.
enum class LogContent : std::uint8_t {
  plain,
  offsets,       // __consumer_offsets
  transactions,  // __transaction_state
  metadata,      // Kafka's __cluster_metadata, and its snapshots.
};

LogContent content_of_topic(std::string_view topic);

struct Decoded {
  std::string_view kind;                  // "offset_commit"
  std::optional<std::string> key, value;  // JSON objects. A tombstone has no value, and metadata has no key.
};

// Nothing for plain content, and for a kind or version of record that this release does not know.
std::optional<Decoded> decode_internal(LogContent content, const record::Record& record, bool control);

// The data of an entry or a snapshot in klog's own metadata log.
Result<std::vector<Decoded>> decode_metadata(const Bytes& data);
Decoded decode_membership(const raft::Membership& membership);

}  // namespace klog::tools
