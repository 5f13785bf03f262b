#include "bench/verify/checker.h"

#include "support/test.h"

namespace klog::bench {
namespace {

constexpr Promises leader_only{.replicated = false, .idempotent = false};

// A history of one partition.
struct Story {
  explicit Story(Promises promises = {}) : checker{2, 1, promises} {}

  RecordId write(std::int64_t offset, std::size_t producer = 0) {
    const RecordId id = checker.send(producer);
    checker.acknowledge(id, Offset{offset});
    return id;
  }
  // Two records, from `offset` on.
  std::pair<RecordId, RecordId> transact(std::int64_t offset, Ending ending) {
    checker.begin_transaction(1);
    const RecordId first = write(offset, 1);
    const RecordId second = write(offset + 1, 1);
    checker.end_transaction(1, ending);
    return {first, second};
  }
  void consume(std::int64_t offset, Content content) { checker.consume(PartitionId{0}, Offset{offset}, content); }

  // Gives the findings, as in "lost=1 changed=2".
  std::string end_with(const std::map<std::int64_t, Content>& log) {
    for (const auto& [offset, content] : log) checker.reread(PartitionId{0}, Offset{offset}, content);
    verdict = std::move(checker).finish();
    std::string found;
    for (const Findings::Kind& kind : verdict.findings.kinds()) {
      if (kind.count > 0) found += fmt::format("{}{}={}", found.empty() ? "" : " ", kind.name, kind.count);
    }
    return found;
  }
  std::string example(Anomaly anomaly) const { return verdict.findings.of(anomaly).examples.at(0); }

  Checker checker;
  Verdict verdict;
};

TEST_CASE("a sound history has no finding, in whatever order its clients report") {
  Story story;
  const RecordId early = story.checker.send(0);
  story.consume(0, early);
  story.checker.acknowledge(early, Offset{0});
  const auto [first, second] = story.transact(1, Ending::committed);
  story.transact(4, Ending::aborted);
  story.checker.read_bookmark(1, 2);
  story.consume(0, early);
  story.consume(1, first);
  CHECK(story.end_with({{0, early}, {1, first}, {2, second}, {7, Foreign{}}}).empty());
  CHECK(story.verdict.records.sent == 5);
  CHECK(story.verdict.records.acknowledged == 3);
  CHECK(story.verdict.records.aborted == 2);
  CHECK(story.verdict.records.consumed == 2);
  CHECK(story.verdict.records.reread == 3);
}

TEST_CASE("an acknowledged record that the last read lacks is lost") {
  Story story;
  const RecordId kept = story.write(5000);
  story.write(5001);
  CHECK(story.end_with({{5000, kept}}) == "lost=1");
  CHECK(story.example(Anomaly::lost) == "record 0:1 was acknowledged at offset 5001 of partition 0, and is gone");
}

TEST_CASE("a record of unknown outcome may be missing, present or late, but not twice or missing once consumed") {
  Story story;
  const RecordId unknown = story.checker.send(0);
  const RecordId later = story.write(1);
  SECTION("missing") { CHECK(story.end_with({{1, later}}).empty()); }
  SECTION("present") { CHECK(story.end_with({{0, unknown}, {1, later}}).empty()); }
  SECTION("late") { CHECK(story.end_with({{1, later}, {2, unknown}}).empty()); }
  SECTION("twice") { CHECK(story.end_with({{0, unknown}, {1, later}, {2, unknown}}) == "duplicated=1"); }
  SECTION("consumed") {
    story.consume(0, unknown);
    CHECK(story.end_with({{1, later}}) == "lost=1");
  }
  CHECK(story.verdict.records.unknown == 1);
}

TEST_CASE("a record at two offsets is duplicated") {
  Story story;
  const RecordId twice = story.write(0);
  CHECK(story.end_with({{0, twice}, {1, twice}}) == "duplicated=1");
  CHECK(story.example(Anomaly::duplicated) == "record 0:0 comes again at offset 1 of partition 0");
}

TEST_CASE("order holds among the records of one producer") {
  Story story;
  const RecordId first = story.write(2), second = story.write(1), others = story.write(3, 1);
  CHECK(story.end_with({{1, second}, {2, first}, {3, others}}) == "reordered=1");
  CHECK(story.example(Anomaly::reordered) == "record 0:0 is at offset 2 of partition 0, after record 0:1");
}

TEST_CASE("an aborted record must not be read") {
  Story story;
  const auto [first, second] = story.transact(0, Ending::aborted);
  SECTION("by the last read") { CHECK(story.end_with({{0, first}, {1, second}}) == "aborted_visible=2"); }
  SECTION("by the group") {
    story.consume(0, first);
    CHECK(story.end_with({}) == "aborted_visible=1");
  }
  CHECK(story.example(Anomaly::aborted_visible) ==
        "record 1:0 was read at offset 0 of partition 0, but its transaction was aborted");
}

TEST_CASE("a refused record must not be read") {
  Story story;
  const RecordId refused = story.checker.send(0);
  story.checker.refuse(refused);
  CHECK(story.end_with({{0, refused}}) == "refused_visible=1");
}

TEST_CASE("a transaction of unknown outcome takes effect as a whole or not at all") {
  Story story;
  const auto [first, second] = story.transact(0, Ending::unknown);
  SECTION("all") {
    story.checker.read_bookmark(1, 2);
    CHECK(story.end_with({{0, first}, {1, second}}).empty());
  }
  SECTION("nothing") {
    story.checker.read_bookmark(1, 0);
    CHECK(story.end_with({}).empty());
  }
  SECTION("one record") {
    CHECK(story.end_with({{1, second}}) == "torn=1");
    CHECK(story.example(Anomaly::torn) == "of the transaction of records 1:0 to 1:1, 1 of 2 are visible");
  }
  SECTION("only the group offset") {
    story.checker.read_bookmark(1, 2);
    CHECK(story.end_with({}) == "torn=1");
  }
  SECTION("only the records") {
    story.checker.read_bookmark(1, 0);
    CHECK(story.end_with({{0, first}, {1, second}}) == "torn=1");
  }
  SECTION("and for good") {
    story.checker.read_bookmark(1, 2);
    story.checker.read_bookmark(1, 0);
    CHECK(story.end_with({{0, first}, {1, second}}) == "torn=1");
  }
}

TEST_CASE("a committed transaction keeps its records and its group offset") {
  Story story;
  const auto [first, second] = story.transact(0, Ending::committed);
  story.transact(3, Ending::aborted);
  SECTION("a record is gone") { CHECK(story.end_with({{0, first}}) == "lost=1 torn=1"); }
  SECTION("the offset is gone, however often that is seen") {
    story.checker.read_bookmark(1, 0);
    story.checker.read_bookmark(1, 0);
    CHECK(story.end_with({{0, first}, {1, second}}) == "torn=1");
  }
  SECTION("the offset is that of the aborted one") {
    story.checker.read_bookmark(1, 4);
    CHECK(story.end_with({{0, first}, {1, second}}) == "torn=1");
  }
}

TEST_CASE("an offset keeps its record") {
  Story story;
  const RecordId first = story.write(0);
  SECTION("against a second acknowledgement") {
    const RecordId second = story.write(0);
    CHECK(story.end_with({{0, second}}) == "lost=1 changed=1");
    CHECK(story.example(Anomaly::changed) ==
          "offset 0 of partition 0 was acknowledged for record 0:0, and then acknowledged for record 0:1");
  }
  SECTION("against a read") {
    story.consume(0, first);
    CHECK(story.end_with({{0, Foreign{}}, {1, first}}) == "changed=1");
  }
  SECTION("even if nothing takes its place") { CHECK(story.end_with({{1, first}}) == "changed=1"); }
}

TEST_CASE("the group may read again and may lag, but must not skip") {
  Story story;
  const RecordId first = story.write(0), second = story.write(1), third = story.write(2), fourth = story.write(3);
  story.consume(0, first);
  story.consume(2, third);
  story.consume(0, first);
  CHECK(story.end_with({{0, first}, {1, second}, {2, third}, {3, fourth}}) == "skipped=1");
  CHECK(story.example(Anomaly::skipped) == "the group never got record 0:1, at offset 1 of partition 0");
}

TEST_CASE("a value that was never sent is corrupt, and counts once for its offset") {
  Story story;
  story.consume(0, Garbled{});
  CHECK(story.end_with({{0, Garbled{}}, {1, RecordId{0, 7}}, {2, RecordId{9, 0}}}) == "corrupt=3");
}

TEST_CASE("a record in another partition is corrupt") {
  Checker checker{1, 2, {}};
  const RecordId id = checker.send(0);
  checker.reread(successor(checker.partition_of(id)), Offset{0}, id);
  const Verdict verdict = std::move(checker).finish();
  CHECK(verdict.findings.of(Anomaly::corrupt).count == 1);
}

TEST_CASE("under acks=1 a new leader's offsets are only a loss, and retries may repeat and overtake") {
  Story story{leader_only};
  story.write(0);
  const RecordId retried = story.write(1), overtaking = story.write(0);
  story.consume(0, overtaking);
  CHECK(story.end_with({{0, overtaking}, {1, retried}, {2, retried}}) == "lost=1");
  CHECK(story.example(Anomaly::lost) == "record 0:0 was acknowledged at offset 0 of partition 0, and is gone");
  CHECK(story.verdict.allowed.duplicated == 1);
  CHECK(story.verdict.allowed.reordered == 1);
}

TEST_CASE("under acks=1 what was consumed must still not change") {
  Story story{leader_only};
  const RecordId consumed = story.write(0);
  story.consume(0, consumed);
  const RecordId usurper = story.write(0);
  CHECK(story.end_with({{0, usurper}}) == "lost=1 changed=1");
}

TEST_CASE("a partition that is added during the run is ignored") {
  Story story;
  const RecordId id = story.write(0);
  story.checker.consume(PartitionId{1}, Offset{0}, Foreign{});
  story.checker.reread(PartitionId{7}, Offset{0}, Foreign{});
  CHECK(story.end_with({{0, id}}).empty());
}

TEST_CASE("a damaged batch counts once, however often it is met") {
  Story story;
  story.checker.meet_damage("the batch at offset 0 fails its CRC");
  story.checker.meet_damage("the batch at offset 0 fails its CRC");
  CHECK(story.end_with({}) == "corrupt=1");
}

TEST_CASE("a history that is cut short keeps what was seen, and misses nothing that was not read") {
  Story story;
  const RecordId half_read = story.transact(0, Ending::committed).first;
  story.consume(3, story.transact(3, Ending::aborted).first);
  story.write(6);
  story.checker.reread(PartitionId{0}, Offset{0}, half_read);
  const Verdict verdict = std::move(story.checker).abandon();
  CHECK(verdict.findings.of(Anomaly::aborted_visible).count == 1);
  CHECK(verdict.findings.of(Anomaly::lost).count == 0);
  CHECK(verdict.findings.of(Anomaly::torn).count == 0);
  CHECK(verdict.records.acknowledged == 3);
}

TEST_CASE("all cases are counted, and a few are named") {
  Story story;
  for (int offset = 0; offset < 3000; ++offset) story.write(offset);
  CHECK(story.end_with({}) == "lost=3000");
  CHECK(story.verdict.findings.of(Anomaly::lost).examples.size() == Findings::max_examples);
}

}  // namespace
}  // namespace klog::bench
