// What people write in flags: formats, ranges, times, sizes and addresses. Every parser gets the same text.
#include "base/address.h"
#include "base/base64.h"
#include "base/strings.h"
#include "base/units.h"
#include "fuzz/target.h"
#include "text/escapes.h"
#include "text/json_scan.h"
#include "text/offset_range.h"
#include "text/record_printer.h"
#include "text/width.h"

namespace klog::fuzz {
namespace {

constexpr Timestamp pretended_now{1'700'000'000'000};

void check_printing(std::string_view input) {
  const text::Origin origin{.partition = {"orders", PartitionId{0}}};
  const record::Record record{.key = input, .value = input};
  std::string printed;
  text::RecordPrinter::json(true).append(printed, origin, record);
  KLOG_ASSERT(is_utf8(printed));
  KLOG_ASSERT(printed.find('\n') == printed.size() - 1, printed);
  if (auto printer = text::RecordPrinter::with_format(input); accepted(printer)) {
    printer->escape_for_terminal();
    printer->append(printed, origin, {.key = "key"});
  }
  KLOG_ASSERT(text::unescape(input).size() <= input.size());
  const std::string shown = printable(input);
  KLOG_ASSERT(is_utf8(shown));
  KLOG_ASSERT(!text::wrap_to_width(shown, 7).empty());
}

void check_quantities(std::string_view input) {
  if (const auto duration = parse_duration(input); accepted(duration)) {
    KLOG_ASSERT(*duration >= Duration{}, format_duration(*duration));
    format_duration(*duration);
  }
  if (const auto size = parse_size(input); accepted(size)) {
    KLOG_ASSERT(*size >= 0, *size);
    format_size(*size);
  }
  if (const auto time = parse_time(input, pretended_now); accepted(time)) format_time(*time);
  const std::vector<std::string_view> words = split_list(input, ' ');
  accepted(text::parse_offset_range(std::vector<std::string>{words.begin(), words.end()}, pretended_now));
}

void run_formats(std::string_view input) {
  check_printing(input);
  check_quantities(input);
  if (const auto address = Address::parse(input, 9092); accepted(address)) {
    KLOG_ASSERT(must(Address::parse(address->to_string())) == *address, *address);
  }
  if (text::scan_whole_json(input).valid()) KLOG_ASSERT(text::scan_whole_json(text::minify_json(input)).valid());
  decode_base64(input);
  KLOG_ASSERT(decode_base64(encode_base64(input)) == input);
}

Seeds format_seeds() {
  return {R"(%t %p %o %T %k %s %v %h %K %S %R %%\n\x41\0)",
          "start:end",
          "-5:100",
          "s@1700000000000 e@1700000001000",
          "@-1h:@now",
          "@2025-12-25T10:00:00.123+01:00:latest",
          "2025-12-25",
          "2025-12-25T10:00:00Z",
          "1h30m1.5s",
          "1.5GiB",
          "[::1]:9092",
          "aGk_-w==",
          R"({"a": [1, -2.5e-3, "\n\u00e9", null]})"};
}

}  // namespace

const Target formats{"formats", run_formats, format_seeds};

}  // namespace klog::fuzz
