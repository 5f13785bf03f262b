#include <filesystem>
#include <fstream>

#include "devcluster/event_files.h"
#include "devcluster/event_folder.h"
#include "support/test.h"

namespace klog::devcluster {
namespace {

Event refusal_by(const std::string& client) {
  return {.type = EventType::request_refused, .message = client + " is refused", .repeat_key = client};
}

struct Accounts {
  Accounts() {
    layout.directory = (std::filesystem::temp_directory_path() / "klog-events-XXXXXX").string();
    REQUIRE(::mkdtemp(layout.directory.data()) != nullptr);
    std::filesystem::create_directory(layout.folder_of(NodeId{1}));
  }
  ~Accounts() { std::filesystem::remove_all(layout.directory); }

  static std::vector<std::string> messages_of(EventReader& reader) {
    std::vector<std::string> messages;
    for (const StoredEvent& event : reader.read_new()) messages.push_back(event.message);
    return messages;
  }

  Layout layout{.ports = {{}}};
};

}  // namespace

TEST_CASE("repeats become one count for each period in which they go on") {
  EventFolder folder;
  CHECK(folder.admit(refusal_by("a")));
  CHECK(folder.admit(refusal_by("b")));
  for (int period = 0; period < 2; ++period) {
    for (int i = 0; i < 3; ++i) CHECK(!folder.admit(refusal_by("a")));
    const std::vector<Event> counts = folder.end_period();
    REQUIRE(counts.size() == 1);
    CHECK(counts[0].message == "a is refused (3 more times in 5s)");
    CHECK(counts[0].details == R"(,"repeats":3)");
  }
  CHECK(folder.end_period().empty());
  CHECK(folder.is_idle());
  CHECK(folder.admit(refusal_by("a")));
}

TEST_CASE("a flood is counted, and crowds out no other topic or type") {
  EventFolder folder;
  const auto admitted = [&](int count, auto topic_of) {
    int passed = 0;
    for (int i = 0; i < count; ++i) passed += folder.admit({EventType::isr_shrunk, "the same", topic_of(i)}) ? 1 : 0;
    return passed;
  };
  CHECK(admitted(3000, [](int) { return "wide"; }) == 50);
  CHECK(admitted(3000, [](int i) { return std::to_string(i); }) == 1950);
  CHECK(folder.admit(refusal_by("a")));
  const std::vector<Event> counts = folder.end_period();
  REQUIRE(counts.size() == 2);
  CHECK(counts[0].details == R"(,"omitted":1050)");
  CHECK(counts[1].message == "left out in the last 5s: 2950 more events of this type about 'wide'");
}

TEST_CASE_METHOD(Accounts, "accounts are merged by time, and a torn line costs only itself") {
  EventWriter{layout.events_of(NodeId{1})}.write(Timestamp{2}, NodeId{1}, {.message = "second"});
  std::ofstream{layout.events_of(NodeId{1}), std::ios::app} << R"({"timestamp":3,"mess)";
  EventWriter{layout.events_of(NodeId{1})}.write(Timestamp{4}, NodeId{1}, {.message = "third"});
  EventWriter{layout.events()}.write(Timestamp{2}, NodeId{1}, {.message = "first"});
  EventReader reader{layout};
  CHECK(messages_of(reader) == std::vector<std::string>{"first", "second", "third"});
  CHECK(reader.read_new().empty());
}

TEST_CASE_METHOD(Accounts, "an account stays small, and a follower misses nothing as its files turn over") {
  EventWriter writer{layout.events()};
  EventReader follower{layout};
  std::int64_t written = 0, read = 0;
  for (int round = 0; round < 20; ++round) {
    for (int i = 0; i < (round % 3 == 0 ? 380 : 50); ++i)
      writer.write(Timestamp{written++}, NodeId{1}, {.message = std::string(10'000, 'x')});
    for (const StoredEvent& event : follower.read_new()) REQUIRE(event.time == Timestamp{read++});
  }
  CHECK(read == written);
  const std::vector<StoredEvent> kept = EventReader{layout}.read_new();
  CHECK(kept.back().time == Timestamp{written - 1});
  CHECK(kept.size() > EventWriter::largest_file / 11'000);
  CHECK(kept.size() < 2 * EventWriter::largest_file / 9'000);
}

}  // namespace klog::devcluster
