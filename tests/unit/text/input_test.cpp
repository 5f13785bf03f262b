#include <random>

#include "base/strings.h"
#include "support/test.h"
#include "text/input_parser.h"
#include "text/json_scan.h"
#include "text/record_json.h"

namespace klog::text {
namespace {

using namespace std::string_literals;
using Catch::Contains;
using Lines = std::vector<std::string>;

// "line:key=value", with "~" for null, and then whatever else is set.
std::string sketch(const client::OutgoingRecord& record) {
  std::string text = fmt::format("{}:{}={}", record.token, record.key.value_or("~"), record.value.value_or("~"));
  for (const record::Header& header : record.headers)
    text += fmt::format(" {}={}", header.key, header.value.value_or("~"));
  if (record.partition) text += fmt::format(" p{}", *record.partition);
  if (record.timestamp) text += fmt::format(" t{}", *record.timestamp);
  return text;
}

// An error comes last, as "line! message".
Lines parse_in_blocks(std::string_view input, const InputFormat& format, std::size_t block_size) {
  InputParser parser{format};
  Lines found;
  for (bool last = false; !last;) {
    const std::string_view block = input.substr(0, block_size);
    input.remove_prefix(block.size());
    last = block.empty();
    const Status status = parser.parse(block, last);
    for (const client::OutgoingRecord& record : parser.records()) found.push_back(sketch(record));
    if (status) continue;
    found.push_back(fmt::format("{}! {}", parser.line(), status.error()));
    break;
  }
  return found;
}

// Also checks that where the blocks are cut changes nothing, but for how much of the input an error can quote.
Lines parse_input(std::string_view input, const InputFormat& format = {}) {
  const auto without_error_text = [](Lines lines) {
    if (!lines.empty()) lines.back().resize(std::min(lines.back().find("! "), lines.back().size()));
    return lines;
  };
  const Lines whole = parse_in_blocks(input, format, input.size());
  for (const std::size_t size : {1U, 2U, 3U, 7U}) {
    CHECK(without_error_text(parse_in_blocks(input, format, size)) == without_error_text(whole));
  }
  return whole;
}

Lines parse_objects(std::string_view input) { return parse_input(input, {.framing = Framing::json}); }

}  // namespace

TEST_CASE("lines lose their ends, and empty ones are skipped but numbered") {
  CHECK(parse_input("a\nb\r\n\r\n\n c \nlast") == Lines{"1:~=a", "2:~=b", "5:~= c ", "6:~=last"});
  CHECK(parse_input("a\n\r\nb\n", {.keep_empty = true}) == Lines{"1:~=a", "2:~=", "3:~=b"});
  CHECK(parse_input("").empty());

  const InputFormat format;
  InputParser parser{format};
  must(parser.parse("\n\na\n\n", true));
  CHECK(parser.oddities().skipped_empty == 3);
}

TEST_CASE("a record is given as soon as its last byte has come") {
  const InputFormat lines;
  InputParser line_parser{lines};
  must(line_parser.parse("a\nunfinished", false));
  CHECK(line_parser.records().size() == 1);

  const InputFormat json{.framing = Framing::json};
  InputParser json_parser{json};
  must(json_parser.parse(R"([{"value":"a"})", false));
  CHECK(json_parser.records().size() == 1);
}

TEST_CASE("a byte order mark is dropped and says how to decode the text") {
  const Lines expected{"1:~=é", "2:~=😀"};
  CHECK(parse_input("\xef\xbb\xbfé\n😀") == expected);
  CHECK(parse_input("\xff\xfe\xe9\0\r\0\n\0\x3d\xd8\0\xde"s) == expected);
  CHECK(parse_input("\xfe\xff\0\xe9\0\n\xd8\x3d\xde\0"s) == expected);
  CHECK(parse_input("\xff\xfe\0\0\xe9\0\0\0\n\0\0\0\0\xf6\x01\0"s) == expected);
}

TEST_CASE("text without a mark passes as it is, whatever its encoding") {
  CHECK(parse_input("caf\xe9\n\xef\xbb\n") == Lines{"1:~=caf\xe9", "2:~=\xef\xbb"});
  CHECK(parse_input("\xef\xbb") == Lines{"1:~=\xef\xbb"});
}

TEST_CASE("broken UTF-16 is refused at its line, after the lines before it") {
  for (const std::string& ending : {"b"s, "\0\xdc"s, "\x3d\xd8x\0"s, "\x3d\xd8"s}) {
    const Lines found = parse_input("\xff\xfez\0\n\0"s + ending);
    REQUIRE(found.size() == 2);
    CHECK(found[0] == "1:~=z");
    CHECK_THAT(found[1], Contains("2! the input starts as UTF-16"));
  }
}

TEST_CASE("a delimiter splits exact bytes") {
  const InputFormat format{.framing = Framing::delimited, .delimiter = "<>"};
  CHECK(parse_input("\xef\xbb\xbfx\r\n<>y<<><>z<", format) == Lines{"1:~=\xef\xbb\xbfx\r\n", "2:~=y<", "4:~=z<"});
}

TEST_CASE("raw input is one record, even when empty") {
  CHECK(parse_input("\xff\xfe\r\n\n", {.framing = Framing::whole}) == Lines{"1:~=\xff\xfe\r\n\n"});
  CHECK(parse_input("", {.framing = Framing::whole}) == Lines{"1:~="});
}

TEST_CASE("a record that never ends is refused instead of filling memory") {
  const InputFormat format{.framing = GENERATE(Framing::lines, Framing::whole)};
  const Lines found = parse_in_blocks(std::string(max_piece_size + 1, 'x'), format, 1 << 20);
  REQUIRE(found.size() == 1);
  CHECK_THAT(found[0], Contains("1! a record is longer than 64 MiB"));
}

TEST_CASE("a separator splits a line at its first occurrence") {
  CHECK(parse_input("a::b::c\n::d\ne::\nf", {.key_separator = "::"}) == Lines{"1:a=b::c", "2:=d", "3:e=", "4:~=f"});
  CHECK(parse_input("a:\n:b", {.empty_is_null = true, .key_separator = ":"}) == Lines{"1:a=~", "2:=b"});
}

TEST_CASE("a key comes from a top-level field, and the value stays as it was") {
  const auto key_of = [](const std::string& line) {
    const std::string found = parse_input(line, {.key_field = "id"}).at(0);
    return found.ends_with("=" + line) ? found.substr(2, found.size() - line.size() - 3) : found;
  };
  CHECK(key_of(R"( {"in": {"id": 1}, "id" : "c\u00e9"} )") == "cé");
  CHECK(key_of(R"({"id":12345678901234567890.10})") == "12345678901234567890.10");
  CHECK(key_of(R"({"id":null})") == "~");
  CHECK_THAT(key_of(R"({"in":{"id":1}})"), Contains("1! the object has no field 'id'"));
  CHECK_THAT(key_of(R"({"id":1} x)"), Contains("malformed"));
  CHECK_THAT(key_of("id,name"), Contains("is not a JSON object"));
}

TEST_CASE("record objects come one a line, laid out, or in arrays") {
  CHECK(parse_objects("{\"value\":\"a\"}\r\n\n{\"value\":\"b\"}{\"value\":\"c\"}") == Lines{"1:~=a", "3:~=b", "3:~=c"});
  CHECK(parse_objects("[\n {\n  \"value\": \"a\"\n },\n {\"value\": \"b\"}\n]\n[ ]") == Lines{"2:~=a", "5:~=b"});
}

TEST_CASE("a record object keeps null, empty and binary apart") {
  CHECK(
      parse_objects(R"({"key":null,"value":""} {"key":"","value":null} {"key_base64":"/w==","value_base64":"AAE="})") ==
      Lines{"1:~=", "1:=~", "1:\xff=\0\x01"s});
  CHECK(parse_objects(R"({"value":"\"\\\/\b\f\n\r\t\u0000\ud83d\ude00"})") == Lines{"1:~=\"\\/\b\f\n\r\t\0😀"s});
}

TEST_CASE("a value that is JSON itself is sent as its text") {
  CHECK(parse_objects(R"({"value":{"b": 1.10, "a":[1e400,-0]}})") == Lines{R"(1:~={"b": 1.10, "a":[1e400,-0]})"});
  CHECK(parse_objects("{\"value\":{\n  \"a b\": [\n\t1.0 ]\n}}") == Lines{R"(1:~={"a b":[1.0]})"});
  CHECK(parse_objects(R"({"key":7,"value":true})") == Lines{"1:7=true"});
}

TEST_CASE("the record objects of kcat, rpk and kcl are read") {
  const Lines expected{"1:k=v h=1 h=~ p2 t9"};
  CHECK(parse_objects(R"({"topic":"t","partition":2,"offset":5,"tstype":"create","ts":9,"broker":1,)"
                      R"("headers":["h","1","h",null],"key":"k","payload":"v"})") == expected);
  CHECK(parse_objects(R"({"partition":2,"ts":9,"headers":{"h":["1",null]},"key":"k","payload":"v"})") == expected);
  CHECK(parse_objects(R"({"topic":"t","key":"k","value":"v","headers":[{"key":"h","value":"1"},{"key":"h"}],)"
                      R"("timestamp":9,"partition":2,"offset":5,"leader_epoch":0})") == expected);
  CHECK(parse_objects(R"({"value":"v","timestamp":"1970-01-01T00:00:01Z","partition":-1})") == Lines{"1:~=v t1000"});
}

TEST_CASE("flags override the fields of a record object") {
  const std::string input = R"({"key":"k","value":"v","partition":7,"headers":{"a":"1","b":"2"}})";
  CHECK(parse_input(input,
                    {.framing = Framing::json, .key = "x", .headers = {{"a", "3"}}, .partition = PartitionId{1}}) ==
        Lines{"1:x=v b=2 a=3 p1"});
  CHECK(parse_input(input, {.framing = Framing::json, .repartition = true}) == Lines{"1:k=v a=1 b=2"});
}

TEST_CASE("what is not a record object is refused at its line, after the records before it") {
  const auto [bad, complaint] = GENERATE(table<std::string, std::string>({
      {R"({"id":1,"value":2})",
       "'id' is not a field of a record object; to send each line as a record's value, drop --json"},
      {R"({"key":"k"})", "has no 'value'"},
      {"hello", "drop --json"},
      {"[1]", "is not a record object"},
      {R"({"value":"a","payload":"b"})", "repeats"},
      {R"({"value_base64":"a!"})", "not base64"},
      {R"({"value":"\ud83d"})", "surrogate"},
      {R"({"value":"a","partition":1.5})", "not a partition's number"},
      {R"({"value":"a","timestamp":"-1h"})", "not milliseconds"},
      {R"({"value":"a","headers":["odd"]})", "is not a header"},
      {R"({"value":"a","headers":[{"name":"h"}]})", "is not a header"},
      {R"({"value":"a",})", "malformed at '}'"},
      {"{\"value\":\"a\"\n{\"value\":\"b\"}", "on line 3"},
      {R"({"value":"a)", "ends too early"},
      {"[", "ends inside its array"},
      {R"({"value":)" + std::string(100'000, '['), "deeper than 256"},
  }));
  const Lines found = parse_objects("{\"value\":\"good\"}\n" + bad);
  REQUIRE(found.size() == 2);
  CHECK(found[0] == "1:~=good");
  CHECK_THAT(found[1], Catch::StartsWith("2! ") && Contains(complaint));
}

TEST_CASE("JSON is held to its grammar") {
  for (const char* good : {"0", "-1.5E+3", "{ }", "[ [], {} ]", R"({"":null})", R"("a long string with \u00E9")"}) {
    INFO(good);
    CHECK(scan_whole_json(good).valid());
  }
  for (const char* bad : {"", "01", "1.", ".5", "+1", "NaN", "tru", "[1,]", "[1 2]", "{1:2}", R"({"a"})", "[}",
                          R"("\x")", R"("\u12g4")", "\"a long string\twith a tab\"", "'a'"}) {
    INFO(bad);
    CHECK_FALSE(scan_whole_json(bad).valid());
  }
}

TEST_CASE("any record survives the way to JSON and back") {
  std::mt19937 random{7};
  const Lines atoms{"a", "\"", "\\", "\n", "\0"s, "é", "😀", "\xff", "\xed\xa0\x80", " ", "{}", "\x7f", "12345678"};
  const auto any_bytes = [&] {
    std::string bytes;
    for (auto left = random() % 5; left > 0; --left) bytes += atoms[random() % atoms.size()];
    return bytes;
  };
  const auto maybe = [&](const std::string& bytes) {
    return random() % 4 == 0 ? record::Field{} : record::Field{bytes};
  };

  for (int round = 0; round < 500; ++round) {
    const Lines bytes{any_bytes(), any_bytes(), any_bytes(), any_bytes()};
    const std::vector<record::Header> headers(random() % 3, {bytes[2], maybe(bytes[3])});
    const client::OutgoingRecord sent{maybe(bytes[0]), maybe(bytes[1]), headers, Timestamp{round}, PartitionId{3}, 1};
    std::string line;
    JsonWriter json{line};
    write_place(json.begin_object(), {"t", PartitionId{3}}, Offset{0}, Timestamp{round});
    write_content(json, sent.key, sent.value, sent.headers);
    json.end_object();
    REQUIRE(is_utf8(line));
    REQUIRE(parse_objects(line) == Lines{sketch(sent)});
  }
}

TEST_CASE("damaged JSON gives the same records and the same bad line however it is cut") {
  const std::string good = R"([{"key":"\u00e9","value":{"a":[1.5,null]},"headers":[{"key":"h"},"a","b"]},)"
                           "\n{\"payload\":\"x\",\"headers\":{\"h\":[\"1\"]}}]";
  constexpr std::string_view damage = "{}[]\",:\\ \nu0";
  std::mt19937 random{11};
  for (int round = 0; round < 1000; ++round) {
    std::string input = good;
    input[random() % input.size()] = damage[random() % damage.size()];
    input.erase(random() % input.size(), random() % 3);
    INFO(input);
    CHECK_FALSE(parse_objects(input).empty());
  }
}

}  // namespace klog::text
