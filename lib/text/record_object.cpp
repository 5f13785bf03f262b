#include "text/record_object.h"

#include <algorithm>
#include <array>
#include <bitset>

#include "base/base64.h"
#include "base/strings.h"
#include "base/units.h"
#include "text/json_scan.h"

namespace klog::text {
namespace {

enum class Part : std::uint8_t { value, key, headers, partition, timestamp, ignored };

struct KnownField {
  std::string_view name;
  Part part;
  bool base64 = false;
};

// The ignored ones say where and how the record was read, not what it holds.
constexpr std::array<KnownField, 17> known_fields{{
    {"value", Part::value},
    {"key", Part::key},
    {"topic", Part::ignored},
    {"partition", Part::partition},
    {"offset", Part::ignored},
    {"timestamp", Part::timestamp},
    {"headers", Part::headers},
    {"value_base64", Part::value, true},
    {"key_base64", Part::key, true},
    {"payload", Part::value},  // kcat
    {"ts", Part::timestamp},
    {"tstype", Part::ignored},
    {"broker", Part::ignored},
    {"key_schema_id", Part::ignored},
    {"value_schema_id", Part::ignored},
    {"leader_epoch", Part::ignored},  // kcl
    {"delivery_count", Part::ignored},
}};

// Which parts of a record or a header have been given.
class PartsSeen {
 public:
  bool has(Part part) const { return seen_[std::to_underlying(part)]; }
  Status add(const KnownField& field) {
    if (field.part != Part::ignored && has(field.part)) {
      return fail(ErrorCode::invalid_input, fmt::format("'{}' repeats what an earlier field gave", field.name),
                  "keep one of the two");
    }
    seen_.set(std::to_underlying(field.part));
    return {};
  }

 private:
  std::bitset<std::to_underlying(Part::ignored) + 1> seen_;
};

const KnownField* find_known_field(std::string_view name) {
  const auto found = std::ranges::find(known_fields, name, &KnownField::name);
  return found == known_fields.end() ? nullptr : &*found;
}

std::unexpected<Error> not_a_record(std::string cause) {
  return fail(ErrorCode::invalid_input, std::move(cause), "to send each line as a record's value, drop --json");
}

std::unexpected<Error> wrong_type(std::string_view name, std::string_view value, std::string_view wanted) {
  return fail(ErrorCode::invalid_input, fmt::format("'{}' is {}, not {}", name, quote(value), wanted));
}

std::unexpected<Error> malformed_header(std::string_view json) {
  return fail(ErrorCode::invalid_input, fmt::format("{} is not a header", quote(json)),
              R"(write headers as [{"key":"name","value":"text"}])");
}

// Tools that cannot hold 64 bits in a number write it as a string, and some write 3 as 3.0.
std::string_view digits_of(std::string_view value) {
  if (value.starts_with('"')) return value.substr(1, value.size() - 2);
  return value.ends_with(".0") ? value.substr(0, value.size() - 2) : value;
}

Result<std::optional<PartitionId>> partition_in(std::string_view value) {
  if (value == "null") return std::nullopt;
  const auto number = parse_integer<std::int32_t>(digits_of(value));
  if (!number || *number < -1) return wrong_type("partition", value, "a partition's number");
  return if_set(PartitionId{*number});
}

Result<std::optional<Timestamp>> timestamp_in(std::string_view name, std::string_view value) {
  if (value == "null") return std::nullopt;
  const std::string_view text = digits_of(value);
  if (const auto millis = parse_integer<std::int64_t>(text); millis && *millis >= -1) return if_set(Timestamp{*millis});
  const bool dated = text.find('-') == 4;  // As opposed to "now" or "-1h".
  if (const auto time = parse_time(text, {}); dated && time && raw(*time) >= 0) return *time;
  return wrong_type(name, value, "milliseconds since 1970 or an RFC 3339 time");
}

}  // namespace

Result<client::OutgoingRecord> RecordObjectReader::read(std::string_view object) {
  if (!object.starts_with('{')) return not_a_record(fmt::format("{} is not a record object", quote(object)));
  client::OutgoingRecord record;
  PartsSeen seen;
  for (JsonItems members{object}; members.next();) {
    const std::string_view name = KLOG_TRY(string_of(members.name()));
    const std::string_view value = members.value();
    const KnownField* field = find_known_field(name);
    if (field == nullptr) return not_a_record(fmt::format("{} is not a field of a record object", quote(name)));
    KLOG_TRY(seen.add(*field));
    if (field->part == Part::key || field->part == Part::value) {
      const record::Field bytes = KLOG_TRY(field->base64 ? bytes_of_base64(name, value) : bytes_of(value));
      (field->part == Part::key ? record.key : record.value) = bytes;
    } else if (field->part == Part::headers) {
      record.headers = KLOG_TRY(headers_of(value));
    } else if (field->part == Part::partition) {
      record.partition = KLOG_TRY(partition_in(value));
    } else if (field->part == Part::timestamp) {
      record.timestamp = KLOG_TRY(timestamp_in(name, value));
    }
  }
  if (!seen.has(Part::value)) return not_a_record("the object has no 'value', 'value_base64' or 'payload'");
  return record;
}

Result<record::Field> RecordObjectReader::read_field(std::string_view object, std::string_view name) {
  for (JsonItems members{object}; members.next();) {
    const Result<std::string_view> found = string_of(members.name());
    if (found && *found == name) return bytes_of(members.value());
  }
  return fail(ErrorCode::invalid_input, fmt::format("the object has no field {}", quote(name)),
              "--key-field names a field at the top level of every value");
}

std::span<const record::Header> RecordObjectReader::keep(std::vector<record::Header> headers) {
  if (headers.empty()) return {};
  return headers_.emplace_back(std::move(headers));
}

void RecordObjectReader::clear() {
  strings_.clear();
  headers_.clear();
}

Result<record::Field> RecordObjectReader::bytes_of(std::string_view value) {
  if (value == "null") return std::nullopt;
  if (value.starts_with('"')) return string_of(value);
  return is_laid_out(value) ? std::string_view{strings_.emplace_back(minify_json(value))} : value;
}

Result<record::Field> RecordObjectReader::bytes_of_base64(std::string_view name, std::string_view value) {
  if (value == "null") return std::nullopt;
  if (!value.starts_with('"')) return wrong_type(name, value, "base64");
  const std::string_view encoded = KLOG_TRY(string_of(value));
  std::optional<std::string> bytes = decode_base64(encoded);
  if (!bytes) return wrong_type(name, encoded, "base64");
  return strings_.emplace_back(*std::move(bytes));
}

Result<std::string_view> RecordObjectReader::string_of(std::string_view string) {
  if (!string.contains('\\')) return string.substr(1, string.size() - 2);
  std::optional<std::string> bytes = unescape_json(string);
  if (!bytes) {
    return fail(ErrorCode::invalid_input, fmt::format("{} holds half of a UTF-16 surrogate pair", quote(string)),
                "give bytes that are not text as value_base64 or key_base64");
  }
  return strings_.emplace_back(*std::move(bytes));
}

Result<std::span<const record::Header>> RecordObjectReader::headers_of(std::string_view value) {
  std::vector<record::Header> headers;
  if (value.starts_with('[')) {
    KLOG_TRY(add_listed_headers(value, headers));
  } else if (value.starts_with('{')) {
    KLOG_TRY(add_mapped_headers(value, headers));
  } else if (value != "null") {
    return malformed_header(value);
  }
  return keep(std::move(headers));
}

// [{"key":"a","value":"1"}], or kcat's ["a","1"].
Status RecordObjectReader::add_listed_headers(std::string_view array, std::vector<record::Header>& headers) {
  for (JsonItems items{array}; items.next();) {
    const std::string_view item = items.value();
    record::Header& header = headers.emplace_back();
    if (item.starts_with('{')) {
      header = KLOG_TRY(header_of(item));
      continue;
    }
    if (!item.starts_with('"') || !items.next()) return malformed_header(item);
    header.key = KLOG_TRY(string_of(item));
    header.value = KLOG_TRY(bytes_of(items.value()));
  }
  return {};
}

// {"a":"1"}, or {"a":["1","2"]} for a header that repeats.
Status RecordObjectReader::add_mapped_headers(std::string_view object, std::vector<record::Header>& headers) {
  for (JsonItems members{object}; members.next();) {
    const std::string_view key = KLOG_TRY(string_of(members.name()));
    const auto add = [&](std::string_view value) -> Status {
      const record::Field bytes = KLOG_TRY(bytes_of(value));
      headers.push_back({key, bytes});
      return {};
    };
    if (!members.value().starts_with('[')) {
      KLOG_TRY(add(members.value()));
      continue;
    }
    for (JsonItems values{members.value()}; values.next();) KLOG_TRY(add(values.value()));
  }
  return {};
}

Result<record::Header> RecordObjectReader::header_of(std::string_view object) {
  record::Field key;
  record::Field value;
  PartsSeen seen;
  for (JsonItems members{object}; members.next();) {
    const std::string_view name = KLOG_TRY(string_of(members.name()));
    const KnownField* field = find_known_field(name);
    if (field == nullptr || (field->part != Part::key && field->part != Part::value)) return malformed_header(object);
    KLOG_TRY(seen.add(*field));
    const record::Field bytes =
        KLOG_TRY(field->base64 ? bytes_of_base64(name, members.value()) : bytes_of(members.value()));
    (field->part == Part::key ? key : value) = bytes;
  }
  if (!key) return malformed_header(object);
  return record::Header{*key, value};
}

}  // namespace klog::text
