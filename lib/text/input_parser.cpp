#include "text/input_parser.h"

#include <algorithm>

#include "base/strings.h"
#include "text/json_scan.h"

namespace klog::text {
namespace {

bool is_half_zeros(std::string_view line) {
  const auto zeros = static_cast<std::size_t>(std::ranges::count(line, '\0'));
  return zeros > 0 && zeros >= line.size() / 2 && !line.contains(std::string_view{"\0\0", 2});
}

}  // namespace

void Oddities::add(const Oddities& other) {
  skipped_empty += other.skipped_empty;
  lacking_separator += other.lacking_separator;
  only_cr_ends |= other.only_cr_ends;
  unmarked_utf16 |= other.unmarked_utf16;
}

InputParser::InputParser(const InputFormat& format) : format_{format}, splitter_{format.framing, format.delimiter} {
  for (const auto& [key, value] : format.headers) headers_.push_back({key, value});
}

Status InputParser::parse(std::string_view block, bool last) {
  records_.clear();
  objects_.clear();
  splitter_.feed(block, last);
  while (true) {
    const Result<std::optional<std::string_view>> piece = splitter_.next();
    if (!piece) return fail(piece.error());
    if (!*piece) return {};
    if (line() == 1 && format_.framing == Framing::lines) oddities_.unmarked_utf16 = is_half_zeros(**piece);
    if (last && line() == 1) oddities_.only_cr_ends = format_.framing == Framing::lines && (*piece)->contains('\r');
    if ((*piece)->empty() && !format_.keep_empty && format_.framing != Framing::whole) {
      ++oddities_.skipped_empty;
    } else if (Status added = add_record(**piece); !added) {
      return added;
    }
  }
}

Status InputParser::add_record(std::string_view piece) {
  client::OutgoingRecord record{.value = piece};
  if (format_.framing == Framing::json) record = KLOG_TRY(objects_.read(piece));
  if (format_.key || format_.key_separator || format_.key_field) KLOG_TRY(set_key(record));
  if (format_.empty_is_null && record.value == "") record.value.reset();
  if (format_.partition || format_.repartition) record.partition = format_.partition;
  if (!headers_.empty()) record.headers = merge_headers(record.headers);
  record.token = splitter_.line();
  records_.push_back(record);
  return {};
}

Status InputParser::set_key(client::OutgoingRecord& record) {
  if (format_.key) {
    record.key = *format_.key;
  } else if (format_.key_field) {
    record.key = KLOG_TRY(key_from_field(record.value));
  } else if (const std::size_t end = record.value.value_or("").find(*format_.key_separator); end != std::string::npos) {
    record.key = record.value->substr(0, end);
    record.value->remove_prefix(end + format_.key_separator->size());
  } else {
    ++oddities_.lacking_separator;
  }
  return {};
}

Result<record::Field> InputParser::key_from_field(record::Field value) {
  constexpr const char* fix = "--key-field needs each value to be one JSON object, which `jq -c` puts on one line";
  const std::string_view json = trim(value.value_or(""));
  if (!json.starts_with('{'))
    return fail(ErrorCode::invalid_input, fmt::format("{} is not a JSON object", quote(json)), fix);
  if (const JsonScan scan = scan_whole_json(json); !scan.valid())
    return fail(ErrorCode::invalid_input, scan.fault(json), fix);
  return objects_.read_field(json, *format_.key_field);
}

std::span<const record::Header> InputParser::merge_headers(std::span<const record::Header> own) {
  if (own.empty()) return headers_;
  std::vector<record::Header> merged;
  for (const record::Header& header : own) {
    if (std::ranges::count(headers_, header.key, &record::Header::key) == 0) merged.push_back(header);
  }
  merged.insert(merged.end(), headers_.begin(), headers_.end());
  return objects_.keep(std::move(merged));
}

}  // namespace klog::text
