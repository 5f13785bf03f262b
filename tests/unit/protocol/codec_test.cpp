#include "protocol/codec.h"

#include "base/random.h"
#include "protocol/json.h"
#include "unit/protocol/frames.h"

namespace klog::protocol {
namespace {

// One message, as two releases know it.
struct OldHello {
  NodeId node{};

  static void fields(auto& self, auto& visit) { visit("node", self.node); }
};

struct NewHello {
  NodeId node{};
  std::int16_t level = 7;
  std::string rack;

  static void fields(auto& self, auto& visit) {
    visit("level", self.level, Tag{4});
    visit("node", self.node);
    visit("rack", self.rack, Tag{1});
  }
};

struct Goodbye {};

struct Everything {
  std::variant<Goodbye, NewHello> greeting;
  std::map<NodeId, Address> voters;
  std::set<TopicPartition> partitions;
  std::optional<Epoch> epoch;
  std::optional<Error> error;
  Duration patience{};
  Bytes blob;

  static void fields(auto& self, auto& visit) {
    visit("greeting", self.greeting);
    visit("voters", self.voters);
    visit("partitions", self.partitions);
    visit("epoch", self.epoch);
    visit("error", self.error);
    visit("patience", self.patience);
    visit("blob", self.blob, Tag{0});
  }
};

Everything everything() {
  return {.greeting = NewHello{.node = NodeId{2}, .rack = "a"},
          .voters = {{NodeId{1}, Address{"host", 65535}}},
          .partitions = {{"orders", PartitionId{3}}},
          .error = Error{.code = ErrorCode::not_controller, .cause = "deposed"},
          .patience = 2s,
          .blob = wire("'abc'")};
}

TEST_CASE("tagged fields follow the plain ones in rising order, unless they hold their defaults") {
  CHECK(flat(encode_own(NewHello{.node = NodeId{1}})) == wire("00000001 00"));
  CHECK(flat(encode_own(NewHello{.node = NodeId{1}, .level = 0, .rack = "eu"})) ==
        wire("00000001 02  01 03 03 'eu'  04 02 0000"));
}

TEST_CASE("an old release skips new fields, and a new one gives missing fields their defaults") {
  const std::vector<NewHello> hellos{{.node = NodeId{1}, .level = 9, .rack = "eu"}, {.node = NodeId{2}}};
  CHECK(to_json(must(decode_own<std::vector<OldHello>>(flat(encode_own(hellos))))) == R"([{"node":1},{"node":2}])");
  CHECK(must(decode_own<NewHello>(flat(encode_own(OldHello{})))).level == 7);
}

TEST_CASE("a variant's index is its type number, and an unknown one is told apart from damage") {
  const Bytes hello = flat(encode_own(std::variant<Goodbye, OldHello>{OldHello{NodeId{5}}}));
  CHECK(hello == wire("01 00000005 00"));
  CHECK(code_of(decode_own<std::variant<Goodbye>>(hello)) == ErrorCode::unsupported_version);
}

TEST_CASE("every kind of member comes back as it was, and prints as JSON") {
  CHECK(to_json(must(decode_own<Everything>(flat(encode_own(everything()))))) ==
        R"({"greeting":{"type":1,"value":{"level":7,"node":2,"rack":"a"}},"voters":[[1,{"host":"host","port":65535}]],)"
        R"("partitions":[{"topic":"orders","partition":3}],"epoch":null,)"
        R"("error":{"code":"NOT_CONTROLLER","cause":"deposed","fix":""},"patience":2000,"blob":{"bytes":3}})");
}

TEST_CASE("our own strings may be longer than Kafka's") {
  const std::string text(100'000, 'x');
  CHECK(must(decode_own<std::string>(flat(encode_own(text)))) == text);
}

TEST_CASE("a tagged field cannot read beyond its size, nor a size reach beyond the message") {
  CHECK(complaint(decode_own<NewHello>(wire("00000001 01  04 01 00 00"))) == "field level of a message is cut off");
  CHECK(complaint(decode_own<NewHello>(wire("00000001 01  09 05 00"))) ==
        "a message has tag 9 with length 5 but 1 bytes remain");
}

TEST_CASE("a message of ours that is cut off or runs on is corrupt") {
  const Bytes whole = flat(encode_own(everything()));
  for (std::size_t size = 0; size < whole.size(); ++size) {
    REQUIRE(code_of(decode_own<Everything>(whole.slice(0, size))) == ErrorCode::corrupt_message);
  }
  CHECK(code_of(decode_own<OldHello>(wire("00000001 00 00"))) == ErrorCode::corrupt_message);
}

TEST_CASE("a damaged message of ours is refused, or decodes to something that encodes again") {
  const Bytes whole = flat(encode_own(everything()));
  Random random{1};
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    Bytes damaged = Bytes::copy_of(whole.view());
    damaged.mutable_data()[random.below(damaged.size())] = static_cast<char>(random.next());
    const auto decoded = decode_own<Everything>(damaged);
    refused += decoded ? 0 : 1;
    if (decoded) REQUIRE(to_json(must(decode_own<Everything>(flat(encode_own(*decoded))))) == to_json(*decoded));
  }
  CHECK(refused > 0);
}

}  // namespace
}  // namespace klog::protocol
