// What `klog produce` reads. A byte of options and one for the size of blocks come first.
#include "fuzz/target.h"
#include "text/input_parser.h"
#include "text/record_json.h"

namespace klog::fuzz {
namespace {

text::InputFormat input_format(std::uint8_t options) {
  text::InputFormat format{.framing = static_cast<text::Framing>(options & 3),
                           .delimiter = ";;",
                           .keep_empty = (options & 4) != 0,
                           .empty_is_null = (options & 8) != 0};
  if ((options & 48) == 16) format.key_separator = ":";
  if ((options & 48) == 32) format.key_field = "id";
  if ((options & 64) != 0) format.headers = {{"trace", "1"}};
  return format;
}

struct ParsedInput {
  std::string records;  // As record objects, one a line.
  bool whole = true;

  bool operator==(const ParsedInput&) const = default;
};

ParsedInput parse_in_blocks(const text::InputFormat& format, std::string_view input, std::size_t block_size) {
  text::InputParser parser{format};
  ParsedInput parsed;
  do {
    const Bytes block = Bytes::copy_of(input.substr(0, block_size));
    input.remove_prefix(block.size());
    parsed.whole = accepted(parser.parse(block.view(), input.empty()));
    for (const client::OutgoingRecord& record : parser.records()) {
      JsonWriter json{parsed.records};
      text::write_content(json.begin_object(), record.key, record.value, record.headers);
      json.end_object();
      parsed.records += '\n';
    }
  } while (parsed.whole && !input.empty());
  return parsed;
}

void run_record_input(std::string_view input) {
  const text::InputFormat format = input_format(take_byte(input));
  const std::size_t block_size = std::size_t{1} + take_byte(input);
  const ParsedInput parsed = parse_in_blocks(format, input, SIZE_MAX);
  // How the bytes arrive makes no difference.
  KLOG_ASSERT(parse_in_blocks(format, input, block_size) == parsed, parsed.records);
  // What `klog consume --json` prints, `klog produce --json` reads back.
  const ParsedInput again = parse_in_blocks({.framing = text::Framing::json}, parsed.records, SIZE_MAX);
  KLOG_ASSERT(again.records == parsed.records, again.records, parsed.records);
}

Seeds record_input_seeds() {
  const auto seed = [](std::size_t options, std::string_view text) {
    return byte_of(options).append("\3").append(text);
  };
  return {
      seed(16, "a:1\r\n\nb:2\nc"),
      seed(0, std::string{'\xff', '\xfe', 'a', 0, '\n', 0, '\x3d', '\xd8', 0, '\xde'}),
      seed(0, std::string{0, 0, '\xfe', '\xff', 0, 0, 0, 'a'}),
      seed(32, R"({"x":[1.5e3,true,{}],"id":"\u00e9\ud83d\ude00"})"),
      seed(5, "a;;;;b;"),
      seed(3, "whole"),
      seed(66, R"([{"key":"k","value":{"a": null},"headers":[{"key":"h","value":"v"}],"partition":1}, {"value":1}])"),
      seed(2, R"({"topic":"t","offset":1,"timestamp":5,"key_base64":"/w==","value":null,"headers":{"a":"b"}})"),
      seed(2, R"({"tstype":"create","ts":1,"broker":1,"headers":["a","b"],"key":null,"payload":"p"})")};
}

}  // namespace

const Target record_input{"record_input", run_record_input, record_input_seeds};

}  // namespace klog::fuzz
