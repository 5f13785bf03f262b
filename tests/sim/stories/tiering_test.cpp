// Records move to the store, and a consumer cannot tell.
#include "tiered/tiering.h"

#include "log/names.h"
#include "record/builder.h"
#include "sim/stories/tier_story.h"

namespace klog::sim {
namespace {

using protocol::ListOffsetsRequest;

void lose_disk(Node& node) {
  node.crash();
  must(node.host().runtime().disk.remove(fmt::format("{}/orders-0", data_directory)));
  node.crash();
}

}  // namespace

TEST_CASE_METHOD(TierStory, "records leave every disk and stay in the log, also across restarts") {
  fill(100);
  await_tiering();
  const auto way = GENERATE(&Node::crash, &Node::stop);
  for (Node* node : {&a, &b, &c}) (node->*way)();
  until([&] { return !a.is_up() && !b.is_up() && !c.is_up(); });
  settle();

  for (const Node* node : {&a, &b, &c}) {
    CHECK(log(*node).start_offset() == Offset{0});
    CHECK(log(*node).local_start_offset() > Offset{80});
  }
  CHECK(read_from(Offset{0}) == numbers(0, 100));
  CHECK(read_from(Offset{37}) == numbers(37, 100));
  CHECK(list_offset(ListOffsetsRequest::earliest).offset == Offset{0});
  CHECK(list_offset(ListOffsetsRequest::earliest_local).offset == tier().end());
  CHECK(list_offset(ListOffsetsRequest::latest_tiered).offset == tier().end() - 1);
  CHECK(list_offset(ListOffsetsRequest::earliest_pending_upload).offset == tier().end());
}

TEST_CASE_METHOD(TierStory,
                 "an open transaction holds uploads back, and its abort hides it on both sides of the border") {
  const auto write = [this](std::int32_t sequence) {
    record::BatchBuilder batch;
    batch.append(a.host().wall_time(), std::nullopt, "doomed");
    const Bytes bytes = batch.finish(record::Codec::none, {ProducerId{7}, ProducerEpoch{0}, sequence, true});
    must(a.replica(partition().key())->append(record::ValidBatch::own(bytes), replication::Acks::all));
  };
  fill(20);
  write(0);
  fill(60);
  wait(5s);
  CHECK(tier().end() <= Offset{20});

  write(1);
  must(a.replica(partition().key())->append_marker(ProducerId{7}, ProducerEpoch{0}, {}, a.host().wall_time()));
  fill(1);
  await_tiering();
  REQUIRE(tier().end() > Offset{21});
  REQUIRE(tier().end() <= Offset{81});
  CHECK(std::ranges::count(read_from(Offset{0}, false), "doomed") == 2);
  for (const int start : {0, 20, 50, 81}) CHECK(std::ranges::count(read_from(Offset{start}), "doomed") == 0);
  CHECK(read_from(Offset{0}).size() == 81);
}

TEST_CASE_METHOD(TierStory,
                 "a new replica copies only the local tail, without the store, and then knows old producers") {
  const record::ProducerStamp once{ProducerId{7}, ProducerEpoch{0}, 0};
  produce("0", client::Acks::all, once);
  fill(99);
  await_tiering();
  store().failing_percent = 100;
  lose_disk(b);
  settle();
  CHECK(log(b).first_held_offset() == log(a).first_held_offset());
  CHECK(log(b).start_offset() == Offset{0});

  store().failing_percent = 0;
  a.crash();
  REQUIRE(&await_leader() == &b);
  CHECK(produce("0", client::Acks::all, once) == Offset{0});
  CHECK(log(b).epoch_at(Offset{0}) == Epoch{0});
  CHECK(read_from(Offset{0}) == numbers(0, 100));
}

TEST_CASE_METHOD(TierStory, "a new leader whose segments end elsewhere uploads no record twice") {
  fill(20);
  lose_disk(b);
  await_isr({&a, &c});
  must(alter({{"segment.bytes", "1500"}}));
  settle();
  fill(50);
  await_tiering();
  a.crash();
  REQUIRE(&await_leader() == &b);
  fill(60);
  await_tiering();

  Offset next{0};
  for (std::size_t number = 0; number < tier().segments.size(); ++number) {
    for (const record::BatchView batch : record::Batches{store().objects.at(object(number))}) {
      CHECK(std::exchange(next, batch.end_offset()) == batch.base_offset());
    }
  }
  CHECK(next == tier().end());
  CHECK(read_from(Offset{0}) == numbers(0, 130));
}

TEST_CASE_METHOD(TierStory, "the upload of a deposed leader is refused and swept up") {
  a.host().store_delay = 20s;
  fill(20);
  wait(100ms);
  a.host().pause();
  until([&] { return state().leader == b.id(); });
  fill(20);
  await_tiering();
  wait(20s);
  a.host().store_delay = Host::usual_store_delay;
  a.host().resume();
  until([&] { return store().objects.size() > 2 * tier().segments.size(); });
  settle();
  until([&] { return store().objects.size() == 2 * tier().segments.size(); });
  CHECK(read_from(Offset{0}) == numbers(0, 40));
}

TEST_CASE_METHOD(TierStory, "while the store is down the disk keeps all, and only remote reads fail") {
  fill(30);
  await_tiering();
  const Offset border = tier().end();
  store().failing_percent = 100;
  const Instant before = cluster.world().now();
  fill(70);
  CHECK(cluster.world().now() - before < 1s);
  wait(1min);
  for (const Node* node : {&a, &b, &c}) CHECK(log(*node).first_held_offset() <= border);
  CHECK(read_from(border) == numbers(static_cast<int>(raw(border)), 100));
  CHECK(outcome(fetch(a, Offset{0})) == ErrorCode::kafka_storage_error);
  CHECK(a.broker()->tiering()->survey().at(0).obstacle.value_or("").ends_with("the store is down"));

  store().failing_percent = 0;
  await_tiering();
  CHECK_FALSE(a.broker()->tiering()->survey().at(0).obstacle);
  CHECK(read_from(Offset{0}) == numbers(0, 100));
}

TEST_CASE_METHOD(TierStory, "a damaged, short, missing or misplaced object is an error until it is put back") {
  fill(60);
  await_tiering();
  const std::string suffix = GENERATE(".log", ".meta"), name = object(1, suffix), sound = store().objects.at(name);
  switch (GENERATE(range(0, 4))) {
    case 0:
      store().objects[name][7] ^= 1;  // In a segment, the base offset that no batch's CRC covers.
      break;
    case 1:
      store().objects[name].resize(30);
      break;
    case 2:
      store().objects.erase(name);
      break;
    default:
      store().objects[name] = store().objects.at(object(2, suffix));
  }
  CHECK(outcome(fetch(a, tier().segments[1].base)) == ErrorCode::kafka_storage_error);
  CHECK(a.host().logged(name));
  CHECK(outcome(fetch(a, tier().segments[2].base)) == ErrorCode::none);
  store().objects[name] = sound;
  CHECK(read_from(Offset{0}) == numbers(0, 60));
}

TEST_CASE_METHOD(TierStory, "a damaged segment is not uploaded, and another replica's is") {
  store().failing_percent = 100;
  fill(30);
  wait(20s);
  cluster.cleaned_partitions().front().excuse(a.id());
  a.host().files().find(fmt::format("{}/orders-0/{:020}.log", data_directory, 0))->content[100] ^= 1;
  store().failing_percent = 0;
  until([&] { return state().leader != a.id(); });
  await_tiering();
  CHECK(read_from(Offset{0}) == numbers(0, 30));
}

TEST_CASE_METHOD(TierStory, "a replica whose checkpoint is damaged does not take its disk's start for the log's") {
  fill(60);
  await_tiering();
  b.stop();
  until([&] { return !b.is_up(); });
  b.host().files().find(fmt::format("{}/orders-0/{}", data_directory, log::checkpoint_name))->content[20] ^= 1;
  settle();
  wait(5s);
  a.crash();
  REQUIRE(&await_leader() == &b);
  CHECK(read_from(Offset{0}) == numbers(0, 60));
}

TEST_CASE_METHOD(TierStory, "a leader that has lost all goes on from the end of the tier") {
  const record::ProducerStamp once{ProducerId{7}, ProducerEpoch{0}, 0};
  produce("0", client::Acks::all, once);
  fill(59);
  await_tiering();
  const Offset end = tier().end();
  const bool has_index = GENERATE(true, false);
  const auto hidden = store().objects.extract(has_index ? "" : object(tier().segments.size() - 1, ".meta"));
  cluster.cleaned_partitions().front().forget();
  for (Node* node : {&a, &b, &c}) lose_disk(*node);
  store().failing_percent = 100;
  for (Node* node : {&a, &b, &c}) node->start();
  until([&] { return a.is_ready() && b.is_ready() && c.is_ready() && state().leader; });
  wait(3s);
  CHECK(outcome(send(cluster.node(*state().leader), "early", client::Acks::leader)) ==
        ErrorCode::not_leader_or_follower);

  store().failing_percent = 0;
  await_leader();
  await_isr({&a, &b, &c});
  if (hidden) store().objects.emplace(hidden.key(), hidden.mapped());
  CHECK(log(await_leader()).end_offset() == end);
  if (has_index) CHECK(produce("0", client::Acks::all, once) == Offset{0});
  fill(40);
  await_tiering();
  CHECK(read_from(Offset{0}) == numbers(0, static_cast<int>(raw(end)) + 40));
}

TEST_CASE("an unclean leader whose log is longer than the tier, but another, gives way to the tier") {
  TierStory story{{{"unclean.leader.election.enable", "true"}}};
  Node &a = story.a, &b = story.b, &c = story.c;
  story.fill(5);
  story.wait(1s);
  for (Node* other : {&b, &c}) story.cut(a, *other);
  for (int count = 0; count < 100; ++count) story.outcome(story.send(a, "never committed", client::Acks::leader));
  a.crash();
  REQUIRE(&story.await_leader() == &b);
  story.cluster.world().reset_connections(a.host(), b.host());
  story.fill(45);
  story.await_tiering();
  const int end = static_cast<int>(raw(story.tier().end()));

  story.cluster.cleaned_partitions().front().forget();
  story.cluster.cleaned_partitions().front().excuse(a.id());
  for (Node* node : {&b, &c}) lose_disk(*node);
  a.start();
  REQUIRE(&story.await_leader() == &a);
  CHECK(story.log(a).end_offset() == Offset{end});
  story.settle();
  story.fill(10);
  CHECK(story.read_from(Offset{0}) == TierStory::numbers(0, end + 10));
}

TEST_CASE_METHOD(TierStory,
                 "a slow store holds a fetch for half a second, then fails them, and yet the download ends") {
  fill(30);
  await_tiering();
  a.host().store_delay = 30s;
  const Instant before = cluster.world().now();
  CHECK(outcome(fetch(a, Offset{0})) == ErrorCode::none);
  CHECK(cluster.world().now() - before < 600ms);
  wait(2s);
  CHECK(outcome(fetch(a, Offset{0})) == ErrorCode::kafka_storage_error);
  a.host().store_delay = Host::usual_store_delay;
  CHECK(read_from(Offset{0}) == numbers(0, 30));
}

TEST_CASE_METHOD(TierStory, "uploads go on after a trim past a damaged segment that no other replica can replace") {
  store().failing_percent = 100;
  fill(60);
  wait(20s);
  for (Node* node : {&b, &c}) lose_disk(*node);
  await_isr({&a});
  a.host().files().find(fmt::format("{}/orders-0/{:020}.log", data_directory, 0))->content[100] ^= 1;
  store().failing_percent = 0;
  wait(30s);
  CHECK(a.broker()->tiering()->survey().at(0).obstacle.value_or("").contains("damaged"));
  trim(Offset{20});
  await_tiering();
  CHECK(read_from(Offset{20}) == numbers(20, 60));
}

TEST_CASE_METHOD(TierStory, "a replica that was away while tiering was turned off and on leaves no hole") {
  must(alter({{"local.retention.bytes", "-1"}}));
  fill(60);
  until([&] { return tier().end() > Offset{50}; });
  wait(2s);
  config::TopicConfig thrifty = log(b).config();
  thrifty.local_retention_bytes = 1;
  log(b).configure(thrifty);
  until([&] { return log(b).first_held_offset() > Offset{50}; });
  b.stop();
  until([&] { return !b.is_up(); });

  must(alter({{"remote.storage.enable", "false"}, {"remote.log.delete.on.disable", "true"}}));
  a.host().store_delay = 2s;
  must(alter({{"remote.storage.enable", "true"}}));
  until([&] { return tier().segments.size() == 1; });
  store().failing_percent = 100;
  settle();
  a.crash();
  REQUIRE(&await_leader() == &b);
  store().failing_percent = 0;
  const Offset start = list_offset(ListOffsetsRequest::earliest).offset;
  CHECK(read_from(start) == numbers(static_cast<int>(raw(start)), 60));
}

TEST_CASE_METHOD(TierStory, "lookups by time find remote records, and skip those that were trimmed") {
  std::vector<Timestamp> times;
  for (int offset = 0; offset < 60; ++offset) {
    wait(10ms);
    const Duration shift = offset == 16 ? 40min : offset == 19 ? 30min : offset == 35 ? 20min : 0min;
    a.host().shift_wall_clock(shift);
    times.push_back(a.host().wall_time());
    const Answer& answer = send(a, "x");
    a.host().shift_wall_clock(-shift);
    REQUIRE(outcome(answer) == ErrorCode::none);
  }
  await_tiering();
  CHECK(list_offset(times[9]).offset == Offset{9});
  CHECK(list_offset(times[9]).timestamp == times[9]);
  CHECK(list_offset(times[59]).offset == Offset{16});
  CHECK(list_offset(successor(times[16])).offset == none_of<Offset>);
  for (const auto& [start, largest] : {std::pair{0, 16}, {17, 19}, {20, 35}, {36, 59}}) {
    trim(Offset{start});
    CHECK(list_offset(ListOffsetsRequest::max_timestamp).offset == Offset{largest});
    CHECK(list_offset(Timestamp{0}).offset == Offset{start});
  }
}

TEST_CASE_METHOD(TierStory, "a trim and a deletion remove objects, and leave those of others") {
  fill(100);
  await_tiering();
  const std::string first = object(0), foreign = first + ".copy";
  const Offset start = tier().segments[3].base + 2;
  store().objects[foreign] = "somebody's";
  trim(start);
  until([&] { return !store().objects.contains(first); });
  CHECK(outcome(fetch(a, start - 1)) == ErrorCode::offset_out_of_range);
  CHECK(read_from(start) == numbers(static_cast<int>(raw(start)), 100));

  cluster.admin().delete_topic("orders", [](const Status&) {});
  until([&] { return store().objects.size() == 1; });
  CHECK(store().objects.contains(foreign));
}

TEST_CASE("retention.bytes governs the whole log, and counts a record in both places once") {
  TierStory story{{{"retention.bytes", "4000"}, {"local.retention.bytes", "3000"}}};
  story.fill(150);
  story.wait(10s);
  const auto kept = static_cast<std::int64_t>(story.read_from(story.log(story.a).start_offset()).size());
  CHECK(kept * 71 >= 4000);
  CHECK(kept * 71 < 4000 + 1024);
  CHECK(story.store().objects.size() == 2 * story.tier().segments.size());
}

TEST_CASE("a quiet partition leaves the disk by local.retention.ms, and the store by retention.ms") {
  TierStory story{{{"retention.ms", "60000"}, {"local.retention.ms", "5000"}, {"local.retention.bytes", "-2"}}};
  story.fill(5);
  story.wait(20s);
  for (const Node* node : {&story.a, &story.b, &story.c}) CHECK(story.log(*node).size_in_bytes() == 0);
  CHECK(story.read_from(Offset{0}) == TierStory::numbers(0, 5));
  story.wait(50s);
  CHECK(story.log(story.a).start_offset() == Offset{5});
  CHECK(story.store().is_empty());
}

TEST_CASE_METHOD(TierStory, "tiering is paused, turned off only with consent, and turned on again") {
  fill(50);
  await_tiering();
  const Offset border = tier().end();
  CHECK(code_of(alter({{"remote.log.copy.disable", "true"}})) == ErrorCode::invalid_config);
  must(alter({{"remote.log.copy.disable", "true"}, {"local.retention.bytes", std::nullopt}}));
  fill(30);
  wait(5s);
  CHECK(tier().end() == border);
  CHECK(read_from(Offset{0}) == numbers(0, 80));

  CHECK(code_of(alter({{"remote.storage.enable", "false"}})) == ErrorCode::invalid_config);
  CHECK(code_of(alter({{"remote.storage.enable", std::nullopt}})) == ErrorCode::invalid_config);
  must(alter({{"remote.storage.enable", "false"}, {"remote.log.delete.on.disable", "true"}}));
  until([&] { return store().is_empty(); });
  CHECK(list_offset(ListOffsetsRequest::earliest).offset == border);
  CHECK(list_offset(ListOffsetsRequest::latest_tiered).offset == none_of<Offset>);

  must(
      alter({{"remote.storage.enable", "true"}, {"remote.log.copy.disable", "false"}, {"local.retention.bytes", "1"}}));
  wait(1s);
  await_tiering();
  CHECK(read_from(border) == numbers(static_cast<int>(raw(border)), 80));
}

TEST_CASE_METHOD(Story, "a cluster without tiered topics never calls its store") {
  produce("first");
  a.crash();
  settle();
  wait(2h);
  CHECK(cluster.store().calls == 0);
}

}  // namespace klog::sim
