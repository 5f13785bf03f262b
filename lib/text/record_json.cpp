#include "text/record_json.h"

#include "base/base64.h"
#include "base/strings.h"
#include "text/json_scan.h"

namespace klog::text {
namespace {

void write_bytes(JsonWriter& json, std::string_view name, std::string_view name_if_binary, record::Field bytes) {
  if (!bytes || is_utf8(*bytes)) {
    json.field(name, bytes);
  } else {
    json.field(name_if_binary, encode_base64(*bytes));
  }
}

// False, with nothing written, unless the value is a JSON object or array.
bool write_parsed_value(JsonWriter& json, std::string_view value) {
  const std::string_view text = trim(value);
  if (!(text.starts_with('{') || text.starts_with('[')) || !scan_whole_json(text).valid() || !is_utf8(text))
    return false;
  json.key("value").raw(is_laid_out(text) ? std::string_view{minify_json(text)} : text);
  return true;
}

std::string kcat_string(record::Field bytes) {
  constexpr std::string_view named = "\"\\\b\f\n\r\t", names = "\"\\bfnrt";
  if (!bytes) return "null";
  std::string text = "\"";
  for (const char byte : *bytes) {
    if (static_cast<unsigned char>(byte) >= ' ' && byte != '"' && byte != '\\') {
      text += byte;
    } else if (named.contains(byte)) {
      text += {'\\', names[named.find(byte)]};
    } else {
      text += fmt::format("\\u{:04X}", static_cast<int>(byte));
    }
  }
  return text += '"';
}

}  // namespace

void write_place(JsonWriter& json, const TopicPartition& partition, Offset offset, Timestamp timestamp) {
  json.field("topic", partition.topic).field("partition", partition.partition);
  json.field("offset", if_set(offset)).field("timestamp", if_set(timestamp));
}

void write_content(JsonWriter& json, record::Field key, record::Field value, std::span<const record::Header> headers,
                   bool parse_value) {
  write_bytes(json, "key", "key_base64", key);
  if (!(parse_value && value && write_parsed_value(json, *value))) write_bytes(json, "value", "value_base64", value);
  json.key("headers").begin_array();
  for (const record::Header& header : headers) {
    json.begin_object();
    write_bytes(json, "key", "key_base64", header.key);
    write_bytes(json, "value", "value_base64", header.value);
    json.end_object();
  }
  json.end_array();
}

void append_kcat_json(std::string& out, const Origin& origin, const record::Record& record) {
  JsonWriter json{out};
  json.begin_object().field("topic", origin.partition.topic).field("partition", origin.partition.partition);
  json.field("offset", record.offset).field("tstype", origin.log_append_time ? "logappend" : "create");
  json.field("ts", record.timestamp).field("broker", or_none(origin.broker));
  if (!record.headers.empty()) {
    json.key("headers").begin_array();
    for (const record::Header& header : record.headers)
      json.raw(kcat_string(header.key)).raw(kcat_string(header.value));
    json.end_array();
  }
  json.key("key").raw(kcat_string(record.key));
  json.key("payload").raw(kcat_string(record.value)).end_object();
}

}  // namespace klog::text
