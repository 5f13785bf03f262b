// Disks that rot and disks that fill.
#include "sim/stories/story.h"

namespace klog::sim {
namespace {

constexpr const char* first_segment = "/data/orders-0/00000000000000000000.log";

// In any file, so that one which was only renamed still counts.
bool holds_text(const Inode& inode, std::string_view text) {
  return inode.content.contains(text) ||
         std::ranges::any_of(inode.entries, [text](const auto& entry) { return holds_text(*entry.second, text); });
}

struct DiskStory : Story {
  explicit DiskStory(config::Properties settings = {}) : Story{with_scrubbing(std::move(settings))} {
    for (const char* value : {"one", "two", "three"}) produce(value);
    settle();
  }

  void flip_a_bit(Node& node, std::size_t position = 65) {
    cluster.partitions().front().excuse(node.id());
    node.host().files().find(first_segment)->content.at(position) ^= 1;
  }
  static bool keeps(Node& node, std::string_view suffix) {
    return std::ranges::any_of(node.host().files().find(data_directory)->entries,
                               [&](const auto& entry) { return entry.first.ends_with(suffix); });
  }

 private:
  static config::Properties with_scrubbing(config::Properties settings) {
    settings.insert({{"log.scrub.interval.ms", "2000"}, {"leader.imbalance.check.interval.seconds", "5"}});
    return settings;
  }
};

TEST_CASE_METHOD(DiskStory, "a leader with a flipped bit hands over, heals, and leads again") {
  flip_a_bit(a);
  until([&] { return state().leader != a.id(); });
  CHECK(a.host().logged("00000000000000000000.log is damaged at position 0"));
  produce("four");
  until([&] { return state().leader == a.id(); });
  CHECK(stored(a) == Records{"one", "two", "three", "four"});
  CHECK_FALSE(keeps(a, ".damaged"));
}

TEST_CASE_METHOD(DiskStory,
                 "a follower that empties its log without a restart is out of the ISR until it is refilled") {
  cut(a, c);  // So the last that the leader has heard is that it holds everything.
  flip_a_bit(c);
  until([&] { return keeps(c, ".damaged"); });
  REQUIRE(log(c).end_offset() == Offset{0});
  await_isr({&a, &b});
  CHECK_FALSE(a.replica(partition().key())->leadership().may_be_in_isr(c.id()));
  const auto has_rejoined = [&] { return metadata::contains(state().isr, c.id()); };
  CHECK_FALSE(cluster.run_until(has_rejoined));

  heal(a, c);
  until(has_rejoined);
  CHECK(stored(c) == Records{"one", "two", "three"});
  CHECK(c.run() == 1);
}

TEST_CASE_METHOD(DiskStory, "a replica that starts without one of its segments fetches it again") {
  a.stop();
  until([&] { return !a.is_up(); });
  cluster.partitions().front().excuse(a.id());
  a.host().files().link(a.host().files().place_of(first_segment), nullptr);
  settle();
  CHECK(stored(a) == Records{"one", "two", "three"});
}

TEST_CASE_METHOD(DiskStory, "a damaged replica keeps its files while it is the only one that is complete") {
  b.crash();
  c.crash();
  await_isr({&a});
  flip_a_bit(a);
  until([&] { return a.host().logged("no other replica is known to have all of orders-0"); });
  wait(20s);
  CHECK(state().leader == a.id());
  CHECK(log(a).end_offset() == Offset{3});
  const Epoch damaged_in = state().leader_epoch;

  SECTION("until another is back") {
    b.start();
    until([&] { return state().leader == b.id(); });
    settle();
    CHECK(stored(a) == Records{"one", "two", "three"});
  }
  SECTION("or until it is told to go on without the damaged records") {
    cluster.admin().alter_settings(std::string{"orders"}, {{.name = "unclean.leader.election.enable", .value = "true"}},
                                   [](const Status&) {});
    until([&] { return keeps(a, ".original"); });
    CHECK(state().leader_epoch > damaged_in);
    CHECK(stored(a) == Records{"two", "three"});
    b.start();
    await_isr({&a, &b});
    CHECK(produce("four") == Offset{3});
  }
}

TEST_CASE("the last replica in sync, back with an empty directory, does not empty the others") {
  DiskStory story{{{"min.insync.replicas", "1"}}};
  story.b.crash();
  story.c.crash();
  story.await_isr({&story.a});
  story.a.crash();
  must(story.a.host().runtime().disk.remove(std::string{data_directory}));
  story.a.start();
  story.wait(5s);
  CHECK_FALSE(story.state().leader);
  story.settle();
  CHECK(story.stored(story.a) == Records{"one", "two", "three"});
}

TEST_CASE("the last replica in sync, unable to open its log, gives way to the others and keeps its files") {
  DiskStory story{{{"min.insync.replicas", "1"}}};
  for (Node* node : {&story.b, &story.c, &story.a}) {
    node->stop();
    story.until([node] { return !node->is_up(); });
  }
  story.cluster.partitions().front().excuse(story.a.id());
  story.a.host().files().link(story.a.host().files().place_of(first_segment), nullptr);
  story.b.start();
  story.until([&] { return story.b.is_ready(); });
  story.settle();
  CHECK(story.stored(story.a) == Records{"one", "two", "three"});
  CHECK(DiskStory::keeps(story.a, ".damaged"));
}

TEST_CASE("a voter whose metadata log is damaged fetches it anew, and votes again") {
  SimCluster cluster{{}};
  must(cluster.create_topic({.name = "orders", .partitions = 1, .replicas = 3}));
  Node &damaged = cluster.node(NodeId{1}), &other = cluster.node(NodeId{2});
  damaged.crash();
  damaged.host().files().find("/data/metadata/journal")->content.at(60) ^= 1;
  damaged.start();
  CHECK(damaged.host().logged("journal is damaged at byte"));
  cluster.run_for(10s);
  other.crash();
  std::optional<bool> created;
  cluster.admin().create_topic({.name = "more", .partitions = 1, .replicas = 2},
                               [&](const auto& topic) { created = topic.has_value(); });
  must(cluster.await("a topic is created", [&] { return created == true; }));
}

TEST_CASE_METHOD(DiskStory, "voters whose metadata logs all rot while they run mend them, and lose nothing") {
  for (Node* node : {&a, &b, &c}) node->host().files().find("/data/metadata/journal")->content.at(60) ^= 1;
  wait(3s);
  for (Node* node : {&a, &b, &c}) {
    CHECK(node->host().logged("writing it again from memory"));
    node->crash();
  }
  for (Node* node : {&a, &b, &c}) node->start();
  until([&] { return a.is_ready() && b.is_ready() && c.is_ready(); });
  settle();
  CHECK(stored(a) == Records{"one", "two", "three"});
}

TEST_CASE_METHOD(DiskStory, "below the floor of free space records are refused, until there is room again") {
  a.host().files().room = 200 << 20;
  produce("four");
  wait(1s);
  CHECK(outcome(send(a, "refused")) == ErrorCode::kafka_storage_error);
  CHECK(outcome(ask_latest_offset(a)) == ErrorCode::none);
  a.host().files().room.reset();
  wait(1s);
  CHECK(outcome(send(a, "five")) == ErrorCode::none);
  CHECK(stored(a) == Records{"one", "two", "three", "four", "five"});
}

TEST_CASE("below the floor of free space on every node, room can still be made") {
  DiskStory story{{{"log.retention.check.interval.ms", "1000"}}};
  const std::array replicas{&story.a, &story.b, &story.c};
  for (Node& node : story.cluster.nodes()) node.host().files().room = 1 << 20;
  story.produce("four");  // A broker measures its disk only after a write.
  for (const Node* node : replicas) story.until([node] { return node->host().logged("refusing records"); });
  REQUIRE(story.outcome(story.send(story.a, "refused")) == ErrorCode::kafka_storage_error);
  const auto has_records = [](const Node* node) {
    return holds_text(*node->host().files().find(data_directory), "three");
  };
  REQUIRE(std::ranges::all_of(replicas, has_records));

  std::optional<ErrorCode> answer;
  const auto note_answer = [&](const Status& status) { answer = code_of(status); };
  SECTION("by a shorter retention") {
    story.cluster.admin().alter_settings(std::string{"orders"}, {{.name = "retention.ms", .value = "1"}}, note_answer);
  }
  SECTION("by deleting the topic") {
    story.cluster.partitions().clear();
    story.cluster.admin().delete_topic("orders", note_answer);
  }
  story.until([&] { return answer.has_value(); });
  CHECK(answer == ErrorCode::none);
  story.until([&] { return std::ranges::none_of(replicas, has_records); });
}

TEST_CASE_METHOD(DiskStory, "no node ends when all disks are full to the last byte, and all go on afterwards") {
  produce("four");
  for (Node& node : cluster.nodes()) node.host().files().room = 0;
  CHECK(outcome(send(a, "refused")) == ErrorCode::kafka_storage_error);
  cluster.admin().create_topic({.name = "more", .partitions = 1, .replicas = 3}, [](const auto&) {});
  wait(10s);
  controller.host().files().room.reset();
  wait(70s);
  for (Node& node : cluster.nodes()) node.host().files().room.reset();
  wait(2s);
  produce("five");
  for (Node& node : cluster.nodes()) CHECK((node.is_up() && node.run() == 1));
  CHECK(stored(b) == Records{"one", "two", "three", "four", "five"});
  CHECK(a.host().files().exists("/data/more-0/partition.id"));
}

}  // namespace
}  // namespace klog::sim
