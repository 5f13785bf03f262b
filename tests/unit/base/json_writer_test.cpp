#include "base/json_writer.h"

#include <limits>
#include <vector>

#include "base/address.h"
#include "support/test.h"

namespace klog {
namespace {

std::string json_of(const auto& item) {
  std::string text;
  JsonWriter{text}.value(item);
  return text;
}

TEST_CASE("JSON gets its commas and colons at every depth") {
  std::string text = "> ";
  JsonWriter json{text};
  json.begin_object().field("id", NodeId{1}).key("none").begin_array().end_array();
  json.key("rows").begin_array().begin_object().end_object().null().raw("1.50").end_array().end_object();
  CHECK(text == R"(> {"id":1,"none":[],"rows":[{},null,1.50]})");
}

TEST_CASE("JSON values keep their types") {
  CHECK(json_of(true) == "true");
  CHECK(json_of("true") == R"("true")");
  CHECK(json_of(std::int8_t{-7}) == "-7");
  CHECK(json_of(std::numeric_limits<std::uint64_t>::max()) == "18446744073709551615");
  CHECK(json_of(0.1) == "0.1");
  CHECK(json_of(std::numeric_limits<double>::infinity()) == "null");
  CHECK(json_of(std::vector<std::optional<Offset>>{Offset{5}, std::nullopt}) == "[5,null]");
  CHECK(json_of(ErrorCode::not_controller) == R"("NOT_CONTROLLER")");
  CHECK(json_of(Address{"::1", 9092}) == R"("[::1]:9092")");
}

TEST_CASE("a character is escaped wherever it stands in a JSON string") {
  const std::pair<std::string, std::string> spellings[] = {{"\"", "\\\""},
                                                           {"\\", "\\\\"},
                                                           {"\n", "\\n"},
                                                           {"\t", "\\t"},
                                                           {{'\0'}, "\\u0000"},
                                                           {"\x1f", "\\u001f"},
                                                           {" ", " "},
                                                           {"é", "é"},
                                                           {"😀", "😀"},
                                                           {"\xff", "\uFFFD"},
                                                           {"\xe2\x82", "\uFFFD\uFFFD"}};
  for (const auto& [character, spelling] : spellings) {
    for (std::size_t position = 0; position <= 17; ++position) {
      const std::string before(position, 'a'), after(17 - position, 'z');
      REQUIRE(json_of(before + character + after) == '"' + before + spelling + after + '"');
    }
  }
}

}  // namespace
}  // namespace klog
