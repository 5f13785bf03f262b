// Records to JSON.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/json_writer.h"
#include "record/record.h"

namespace klog::text {

// Where records were read.
struct Origin {
  TopicPartition partition;
  std::optional<NodeId> broker;
  bool log_append_time = false;
};

// The members "topic", "partition", "offset" and "timestamp" of a record object.
void write_place(JsonWriter& json, const TopicPartition& partition, Offset offset, Timestamp timestamp);

// The members "key", "value" and "headers". Bytes that are not UTF-8 go under "key_base64" or "value_base64" instead.
// With `parse_value`, a value that is a JSON object or array is embedded as such.
void write_content(JsonWriter& json, record::Field key, record::Field value, std::span<const record::Header> headers,
                   bool parse_value = false);

// The whole object, byte for byte as `kcat -J` prints it. So bytes that are not UTF-8 pass through, and spoil the JSON.
void append_kcat_json(std::string& out, const Origin& origin, const record::Record& record);

}  // namespace klog::text
