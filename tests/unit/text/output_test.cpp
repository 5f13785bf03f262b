#include "support/test.h"
#include "text/escapes.h"
#include "text/offset_range.h"
#include "text/record_printer.h"

namespace klog::text {
namespace {

using namespace std::string_literals;

// h=1, then h without a value, as a batch holds them.
const record::Headers two_headers{"\2h\0021\2h\1", 2};

std::string printed(RecordPrinter printer, record::Field key, record::Field value, record::Headers headers = {}) {
  std::string out;
  printer.append(out, {.partition = {"orders", PartitionId{2}}, .broker = NodeId{3}},
                 {.offset = Offset{5}, .timestamp = Timestamp{99}, .key = key, .value = value, .headers = headers});
  return out;
}

RecordPrinter formatted(std::string_view format) { return must(RecordPrinter::with_format(format)); }

Result<OffsetRange> range_of(std::vector<std::string> words) { return parse_offset_range(words, Timestamp{7'200'000}); }

Bound at_offset(std::int64_t offset) { return {Bound::Kind::offset, offset}; }
Bound at_time(std::int64_t millis) { return {Bound::Kind::time, millis}; }

}  // namespace

TEST_CASE("a format has kcat's tokens") {
  CHECK(printed(formatted(R"(%t/%p@%o %T %k(%K)=%s|%v(%S) [%h] 100%%\n)"), "key", "value", two_headers) ==
        "orders/2@5 99 key(3)=value|value(5) [h=1,h=NULL] 100%\n");
  CHECK(printed(formatted("%k|%K|%s|%S|%h"), std::nullopt, "") == "|-1||0|");
  CHECK(printed(formatted("%R%s"), "", "abc") == "\0\0\0\3abc"s);
  CHECK(RecordPrinter::with_format("%z").error().cause == "'%z' is not a token");
  CHECK(code_of(RecordPrinter::with_format("100%")) == ErrorCode::invalid_input);
}

TEST_CASE("a backslash that starts no escape stands for itself") {
  CHECK(unescape(R"(\t\r\n\0\x41\\n)") == "\t\r\n\0A\\n"s);
  CHECK(unescape(R"(\q\x4\)") == R"(\q\x4\)");
}

TEST_CASE("on a terminal a record's control characters are escaped, and the format's are not") {
  RecordPrinter printer = formatted(R"(%k\t%s\n)");
  CHECK(printed(printer, "\a", "é\x1b[2J\xff") == "\a\té\x1b[2J\xff\n");
  printer.escape_for_terminal();
  CHECK(printed(printer, "\a", "é\x1b[2J\xff") == "\\x07\té\\x1b[2J\\xff\n");
}

TEST_CASE("a record object has null for null, and base64 for what is not UTF-8") {
  const std::string place = R"({"topic":"orders","partition":2,"offset":5,"timestamp":99,)";
  CHECK(printed(RecordPrinter::json(false), std::nullopt, "", two_headers) ==
        place + R"("key":null,"value":"","headers":[{"key":"h","value":"1"},{"key":"h","value":null}]})" + "\n");
  CHECK(printed(RecordPrinter::json(false), "\xff", "a\n") ==
        place + R"("key_base64":"/w==","value":"a\n","headers":[]})" + "\n");
}

TEST_CASE("only a value that is a whole JSON object or array is embedded, and it stays on one line") {
  const auto value_of = [](std::string_view value) {
    const std::string line = printed(RecordPrinter::json(true), "k", value);
    const std::size_t start = line.find("\"value");
    return line.substr(start, line.rfind(",\"headers\"") - start);
  };
  CHECK(value_of(R"({"n": 1.10})") == R"("value":{"n": 1.10})");
  CHECK(value_of("[\n 1,\n 2\n]\n") == R"("value":[1,2])");
  CHECK(value_of("42") == R"("value":"42")");
  CHECK(value_of("[1] x") == R"("value":"[1] x")");
  CHECK(value_of("[\"\xff\"]") == R"("value_base64":"WyL/Il0=")");
}

TEST_CASE("kcat's JSON lists headers flat, and leaves them out where there are none") {
  const std::string place = R"({"topic":"orders","partition":2,"offset":5,"tstype":"create","ts":99,"broker":3,)";
  CHECK(printed(RecordPrinter::kcat_json(), std::nullopt, "\x1b\b", two_headers) ==
        place + R"("headers":["h","1","h",null],"key":null,"payload":"\u001B\b"})" + "\n");
  CHECK(printed(RecordPrinter::kcat_json(), "k", std::nullopt) == place + R"("key":"k","payload":null})" + "\n");
}

TEST_CASE("a range is a start, or a start and an end") {
  CHECK(must(range_of({})) == OffsetRange{log_start});
  CHECK(must(range_of({"beginning"})) == OffsetRange{log_start});
  CHECK(must(range_of({"end"})) == OffsetRange{log_end});
  CHECK(must(range_of({"-5"})) == OffsetRange{{Bound::Kind::before_end, 5}});
  CHECK(must(range_of({"3:8"})) == OffsetRange{at_offset(3), at_offset(8)});
  CHECK(must(range_of({":8"})) == OffsetRange{log_start, at_offset(8)});
  CHECK(must(range_of({"3:"})) == OffsetRange{at_offset(3)});
  CHECK(must(range_of({"e@20", "s@10"})) == OffsetRange{at_time(10), at_time(20)});
}

TEST_CASE("the colons inside a time do not split a range") {
  CHECK(must(range_of({"@1970-01-01T00:01:02"})) == OffsetRange{at_time(62'000)});
  CHECK(must(range_of({"@1970-01-01T00:01:1970-01-01T00:02:03Z"})) == OffsetRange{at_time(60'000), at_time(123'000)});
  CHECK(must(range_of({"@1970-01-01T02:00:01+02:00:end"})) == OffsetRange{at_time(1000), log_end});
  CHECK(must(range_of({"@-1h:-1m"})) == OffsetRange{at_time(3'600'000), at_time(7'140'000)});
  CHECK(must(range_of({"5:@10"})) == OffsetRange{at_offset(5), at_time(10'000)});
  CHECK(must(range_of({"@-9h"})) == OffsetRange{at_time(0)});
}

TEST_CASE("a range that makes no sense is refused") {
  for (const char* bad :
       {"", ":", "--5", "stored", "1:2:3", "8:3", "-1:-5", "@yesterday", "s@-1", "99999999999999999999"}) {
    INFO(bad);
    CHECK(code_of(range_of({bad})) == ErrorCode::invalid_input);
  }
  CHECK(code_of(range_of({"1", "2"})) == ErrorCode::invalid_input);
}

}  // namespace klog::text
