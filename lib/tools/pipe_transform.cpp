#include "tools/pipe_transform.h"

#include <algorithm>

#include "base/strings.h"
#include "base/units.h"
#include "text/record_printer.h"
#include "tools/child_process.h"

namespace klog::tools {
namespace {

// A batch's output is held in memory, so a command that never stops printing must be stopped.
constexpr std::size_t max_printed_bytes = std::size_t{512} << 20;

}  // namespace

Result<std::span<const client::OutgoingRecord>> PipeTransform::apply(const InputBatch& batch) {
  if (json_ && !command_.empty() && batch.records > 0) return replace_records(batch);
  copy(batch);
  if (!command_.empty()) KLOG_TRY(replace_values(batch));
  return records_;
}

void PipeTransform::copy(const InputBatch& batch) {
  std::size_t header_count = 0;
  for (const client::Fetched& part : batch.parts) {
    for (const record::Record& record : part.records) header_count += record.headers.size();
  }
  records_.clear();
  headers_.clear();
  headers_.reserve(header_count);  // The records point into it.
  for (const client::Fetched& part : batch.parts) {
    for (const record::Record& record : part.records) {
      for (const record::Header& header : record.headers) headers_.push_back(header);
      records_.push_back(
          {record.key, record.value, std::span{headers_}.last(record.headers.size()), if_set(record.timestamp)});
    }
  }
}

Status PipeTransform::replace_values(const InputBatch& batch) {
  std::string input;
  std::int64_t given = 0;
  for (const client::Fetched& part : batch.parts) {
    for (const record::Record& record : part.records) {
      if (!record.value) continue;
      if (record.value->contains('\n')) {
        return fail(ErrorCode::invalid_input,
                    fmt::format("the value at offset {} of {} has a newline, so it is not one line", record.offset,
                                part.partition),
                    "pass --json, under which the command reads and prints record objects");
      }
      input.append(*record.value).push_back('\n');
      ++given;
    }
  }
  if (given == 0) return {};
  KLOG_TRY(run(input));

  if (!printed_.empty() && !printed_.ends_with('\n')) printed_ += '\n';
  if (const std::int64_t lines = std::ranges::count(printed_, '\n'); lines != given) {
    return fail(ErrorCode::invalid_input,
                fmt::format("the command printed {} for {}", format_count(lines, "line"), format_count(given, "value")),
                "print one line for each, or pass --json, under which it may drop and add records");
  }
  std::string_view rest = printed_;
  for (client::OutgoingRecord& record : records_) {
    if (!record.value) continue;
    record.value = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(record.value->size() + 1);
  }
  return {};
}

Result<std::span<const client::OutgoingRecord>> PipeTransform::replace_records(const InputBatch& batch) {
  std::string input;
  text::RecordPrinter printer = text::RecordPrinter::json(false);
  for (const client::Fetched& part : batch.parts) {
    const text::Origin origin{part.partition};
    for (const record::Record& record : part.records) printer.append(input, origin, record);
  }
  KLOG_TRY(run(input));

  text::InputParser& parser = parser_.emplace(objects_);
  if (const Status parsed = parser.parse(printed_, true); !parsed) {
    return fail(parsed.error().code,
                fmt::format("line {} of the command's output: {}", parser.line(), parsed.error().cause),
                R"(have it print record objects, such as {"key":"k","value":"v"})");
  }
  return parser.records();
}

Status PipeTransform::run(std::string_view input) {
  Result<std::string> printed = run_child({.words = command_, .input = input, .output_limit = max_printed_bytes});
  if (!printed)
    return fail(printed.error().code, fmt::format("the command {} {}", quote(command_.front()), printed.error().cause));
  printed_ = *std::move(printed);
  return {};
}

}  // namespace klog::tools
