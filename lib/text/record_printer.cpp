#include "text/record_printer.h"

#include "base/strings.h"
#include "text/escapes.h"

namespace klog::text {
namespace {

void append_number(std::string& out, std::int64_t number) {
  const fmt::format_int digits{number};
  out.append(digits.data(), digits.size());
}

std::int64_t size_or_null(record::Field bytes) { return bytes ? std::ssize(*bytes) : -1; }

}  // namespace

Result<RecordPrinter> RecordPrinter::with_format(std::string_view format) {
  RecordPrinter printer{Style::format};
  std::vector<Step>& steps = printer.steps_;
  while (!format.empty()) {
    const std::string_view token = format.substr(0, 2);
    if (token.starts_with('%') && token != "%%") {
      if (token.size() < 2 || !std::string_view{"tpoTksvhKSR"}.contains(token[1])) {
        return fail(ErrorCode::invalid_input, fmt::format("{} is not a token", quote(token)),
                    "use %t, %p, %o, %T, %k, %s, %h, %K, %S or %R, and %% for a percent sign");
      }
      steps.push_back({.token = token[1]});
      format.remove_prefix(2);
      continue;
    }
    if (token == "%%") format.remove_prefix(1);
    if (steps.empty()) steps.emplace_back();
    const char byte = take_escaped(format);
    const bool stray_backslash = token.size() == 2 && token[0] == '\\' && format.data() == token.data() + 1;
    if (!stray_backslash) steps.back().then += byte;  // kcat drops one that starts no escape.
  }
  return printer;
}

RecordPrinter RecordPrinter::json(bool parse_value) {
  return RecordPrinter{parse_value ? Style::json_with_parsed_value : Style::json};
}

RecordPrinter RecordPrinter::kcat_json(std::string delimiter) {
  RecordPrinter printer{Style::kcat_json};
  printer.json_delimiter_ = std::move(delimiter);
  return printer;
}

void RecordPrinter::append(std::string& out, const Origin& origin, const record::Record& record) {
  if (style_ != Style::format) return append_json(out, origin, record);
  for (const Step& step : steps_) {
    append_token(out, step.token, origin, record);
    out += step.then;
  }
}

void RecordPrinter::append_token(std::string& out, char token, const Origin& origin,
                                 const record::Record& record) const {
  switch (token) {
    case 's':
    case 'v':
      return append_bytes(out, record.value && !record.value->empty() ? *record.value : nothing_);
    case 'k':
      return append_bytes(out, record.key && !record.key->empty() ? *record.key : nothing_);
    case 't':
      return append_bytes(out, origin.partition.topic);
    case 'p':
      return append_number(out, raw(origin.partition.partition));
    case 'o':
      return append_number(out, raw(record.offset));
    case 'T':
      return append_number(out, raw(record.timestamp));
    case 'K':
      return append_number(out, size_or_null(record.key));
    case 'S':
      return append_number(out, size_or_null(record.value));
    case 'R':
      for (const int shift : {24, 16, 8, 0}) {
        const auto byte = static_cast<char>(size_or_null(record.value) >> shift);
        append_bytes(out, {&byte, 1});
      }
      return;
    case 'h':
      for (std::string_view comma; const record::Header& header : record.headers) {
        append_bytes(out, fmt::format("{}{}={}", std::exchange(comma, ","), header.key, header.value.value_or("NULL")));
      }
      return;
    default:
      return;
  }
}

void RecordPrinter::append_bytes(std::string& out, std::string_view bytes) const {
  if (terminal_) {
    out += printable(bytes);
  } else {
    out += bytes;
  }
}

void RecordPrinter::append_json(std::string& out, const Origin& origin, const record::Record& record) {
  const std::size_t start = out.size();
  if (style_ == Style::kcat_json) {
    append_kcat_json(out, origin, record);
  } else {
    headers_.clear();
    for (const record::Header& header : record.headers) headers_.push_back(header);
    JsonWriter json{out};
    write_place(json.begin_object(), origin.partition, record.offset, record.timestamp);
    write_content(json, record.key, record.value, headers_, style_ == Style::json_with_parsed_value);
    json.end_object();
  }
  // An embedded value is as its producer wrote it, with any DEL and C1 controls.
  if (terminal_ && style_ != Style::json)
    out.replace(start, std::string::npos, printable(std::string_view{out}.substr(start)));
  out += json_delimiter_;
}

}  // namespace klog::text
