#include "raft/journal.h"

#include "base/crc32c.h"
#include "base/endian.h"
#include "sim/world/world.h"
#include "support/test.h"

namespace klog::raft {
namespace {

constexpr std::size_t seal_size = 24;

struct JournalOnDisk {
  Result<Journal::Opened> try_open(int node = 1) {
    return Journal::open(host.runtime().disk, "var/data", NodeId{node}, world.random());
  }
  // The stored entries as "term:data ".
  std::string reopen() {
    opened = must(try_open());
    std::string text;
    for (const Entry& entry : opened.stored.entries) text += fmt::format("{}:{} ", entry.term, entry.data.view());
    return text;
  }
  static Write entries(int term, int first, std::string_view letters) {
    Write write{.ballot = {Term{term}, NodeId{2}}, .first = Index{first}};
    for (const char letter : letters) write.entries.push_back({Term{term}, Bytes{std::string{letter}}});
    return write;
  }
  static Write snapshot_then(std::string_view letters) {
    Write write = entries(2, 3, letters);
    write.commit = Index{2};
    write.snapshot = {
        {Term{1}, Index{2}}, {.cluster = {9, 9}, .voters = {{NodeId{1}, {1, 1}}}}, Bytes::copy_of("state")};
    return write;
  }
  void store(const Write& write) { must(opened.journal->write(write)); }
  std::string content() { return host.files().read(path); }

  sim::World world;
  sim::Host& host = world.host("one");
  const std::string path = "var/data/metadata/journal";
  Journal::Opened opened = must(try_open());
};

TEST_CASE_METHOD(JournalOnDisk, "a journal keeps its directory id, ballot and entries, later ones voiding earlier") {
  const Uuid directory = opened.journal->owner().directory;
  store(entries(1, 1, "abc"));
  const auto syncs = host.files().sync_count();
  store(entries(2, 3, "de"));
  CHECK(host.files().sync_count() == syncs + 1);

  host.cut_power(sim::Loss::everything);
  CHECK(reopen() == "1:a 1:b 2:d 2:e ");
  CHECK((opened.stored.ballot == Ballot{Term{2}, NodeId{2}}));
  CHECK(opened.journal->owner().directory == directory);
}

TEST_CASE_METHOD(JournalOnDisk, "a snapshot replaces the entries before it") {
  store(entries(1, 1, std::string(500, 'x')));
  store(snapshot_then("c"));
  store([] {
    Write write = entries(2, 4, "d");
    write.commit = Index{3};
    return write;
  }());
  CHECK(content().size() < 500);
  CHECK(reopen() == "2:c 2:d ");
  CHECK(opened.stored.snapshot.value().data.view() == "state");
  CHECK(opened.stored.commit == Index{3});
}

TEST_CASE("a power cut at any step of a write leaves the journal as it was before or after") {
  const bool with_snapshot = GENERATE(false, true);
  for (std::uint64_t changes = 0; changes < 8; ++changes) {
    CAPTURE(with_snapshot, changes);
    JournalOnDisk disk;
    disk.store(disk.entries(1, 1, "ab"));
    disk.reopen();
    disk.host.files().crash_after(changes);
    const Status written =
        disk.opened.journal->write(with_snapshot ? disk.snapshot_then("c") : disk.entries(2, 3, "c"));
    disk.host.files().crash_after(std::nullopt);
    disk.host.cut_power();
    const std::string found = disk.reopen();
    if (written || found != "1:a 1:b ") CHECK(found == (with_snapshot ? "2:c " : "1:a 1:b 2:c "));
  }
}

TEST_CASE_METHOD(JournalOnDisk, "a torn last write is cut off, wherever it ends") {
  store(entries(1, 1, "a"));
  const std::size_t before = content().size();
  store(entries(1, 2, "b"));
  const std::string whole = content();
  for (std::size_t size = before + 1; size < whole.size() - seal_size; ++size) {
    const std::string zeros(size % 2 == 0 ? 0 : whole.size() - seal_size - size - 1, '\0');
    host.files().write(path, whole.substr(0, size) + zeros);
    REQUIRE(reopen() == "1:a ");
    REQUIRE(opened.torn_bytes == size + zeros.size() - before);
    store(entries(2, 2, "c"));
    REQUIRE(reopen() == "1:a 2:c ");
  }
}

TEST_CASE_METHOD(JournalOnDisk, "a flipped bit in anything that was synced is damage, not a torn tail") {
  store(entries(1, 1, "a"));
  store(entries(1, 2, "b"));
  const std::string whole = content();
  for (std::size_t position = 0; position < whole.size() - seal_size; ++position) {
    CAPTURE(position);
    std::string damaged = whole;
    damaged[position] ^= 0x10;
    host.files().write(path, damaged);
    const auto result = try_open();
    REQUIRE(code_of(result) == ErrorCode::corrupt_message);
    REQUIRE_THAT(result.error().cause, Catch::StartsWith(path + " is damaged at byte"));
  }
}

TEST_CASE_METHOD(JournalOnDisk, "a scrub finds any flipped bit and any lost tail, and a whole write mends them") {
  CHECK(opened.journal->scrub());
  store(entries(1, 1, "a"));
  store(entries(1, 2, "b"));
  const std::string whole = content();
  CHECK(opened.journal->scrub());
  for (std::size_t position = 0; position < whole.size(); ++position) {
    CAPTURE(position);
    std::string damaged = whole;
    damaged[position] ^= 0x10;
    for (const std::string& each : {damaged, whole.substr(0, position)}) {
      host.files().write(path, each);
      REQUIRE(code_of(opened.journal->scrub()) == ErrorCode::corrupt_message);
    }
  }
  store(entries(1, 1, "ab"));
  CHECK(opened.journal->scrub());
  CHECK(reopen() == "1:a 1:b ");
}

TEST_CASE_METHOD(JournalOnDisk, "an emptied journal is damage, not a fresh start") {
  store(entries(1, 1, "a"));
  host.files().write(path, content().substr(0, GENERATE(0U, 34U, 40U)));
  CHECK(code_of(try_open()) == ErrorCode::corrupt_message);
}

TEST_CASE_METHOD(JournalOnDisk, "the journal of another node or a later format is refused") {
  store(entries(1, 1, "a"));
  CHECK(try_open(2).error().cause == "var/data is the data directory of node 1, and this is node 2");

  std::string later = content();
  store_big<std::uint16_t>(&later[8], 2);
  store_big(&later[30], crc32c(later.substr(0, 30)));
  host.files().write(path, later);
  CHECK(code_of(try_open()) == ErrorCode::unsupported_version);
}

}  // namespace
}  // namespace klog::raft
