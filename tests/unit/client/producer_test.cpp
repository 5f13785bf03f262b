#include "client/producer.h"

#include "fake_cluster.h"
#include "support/test.h"

namespace klog::client {
namespace {

using Catch::Contains;

// A producer that sends the values "0", "1" and so on, each with its number as its token.
struct Producing {
  struct Fate {
    std::optional<Offset> offset;
    std::optional<Error> error;
    bool unknown = false;
  };

  explicit Producing(std::uint64_t seed = 1) : cluster{seed} {}

  Producer& producer() {
    if (!made) {
      made.emplace(cluster.client_host().runtime(), settings, [this](const Delivery& delivery) {
        for (std::int64_t i = 0; const std::uint64_t token : delivery.tokens) {
          const auto offset = delivery.base_offset ? std::optional{*delivery.base_offset + i++} : std::nullopt;
          if (!fates.try_emplace(token, offset, delivery.error, delivery.outcome_unknown).second)
            FAIL("reported twice");
        }
      });
    }
    return *made;
  }
  void send(int count = 1, OutgoingRecord record = {}) {
    for (const std::string& value : numbers(sent, sent + count)) {
      OutgoingRecord next = record;
      if (!next.value) next.value = value;
      next.token = static_cast<std::uint64_t>(sent++);
      producer().send("orders", next);
    }
  }
  // Says how long it took.
  Duration flush() {
    const Instant start = cluster.world.now();
    bool flushed = false;
    producer().flush([&] { flushed = true; });
    REQUIRE(cluster.world.run_until([&] { return flushed; }, 10min));
    REQUIRE(std::ssize(fates) == sent);
    return cluster.world.now() - start;
  }
  // Connects, and has record 0 acknowledged. From then on each record is a batch of its own.
  FakeCluster::Partition& warm_up() {
    FakeCluster::Partition& partition = cluster.add_topic("orders");
    settings.batch_size = 0;
    send();
    flush();
    return partition;
  }
  void check_all_written_in_order() {
    CHECK(cluster.partition("orders", 0).values() == numbers(0, sent));
    for (const auto& [token, fate] : fates) REQUIRE(fate.offset == static_cast<Offset>(token));
  }
  std::vector<std::int64_t> sizes() {
    std::vector<std::int64_t> all;
    for (const auto& partition : cluster.topics.at("orders").partitions) all.push_back(raw(partition.end));
    return all;
  }

  FakeCluster cluster;
  Settings settings = FakeCluster::settings();
  std::map<std::uint64_t, Fate> fates;
  int sent = 0;
  std::optional<Producer> made;
};

TEST_CASE_METHOD(Producing, "records that come within the linger share a batch, in the chosen codec") {
  using record::Codec;
  settings.codec = GENERATE(Codec::none, Codec::gzip, Codec::snappy, Codec::lz4, Codec::zstd);
  settings.linger = 100ms;
  const auto& partition = cluster.add_topic("orders");
  send(2);
  cluster.world.run_for(90ms);
  send();
  CHECK(partition.batches.empty());
  cluster.world.run_for(20ms);
  REQUIRE(partition.batches.size() == 1);
  CHECK(record::BatchView{partition.batches[0].data()}.codec() == settings.codec);
  check_all_written_in_order();
}

TEST_CASE_METHOD(Producing, "a flush does not wait for the linger, and the first record creates its topic") {
  settings.linger = 10s;
  send();
  CHECK(flush() < 50ms);
  check_all_written_in_order();
}

TEST_CASE_METHOD(Producing, "nulls, headers and timestamps survive the wait for metadata") {
  const auto& partition = cluster.add_topic("orders");
  {
    const std::string gone = "a text that is too long to be stored inline";
    const std::vector<record::Header> headers{{"trace", gone}, {"trace", std::nullopt}};
    send(1, {.key = "", .headers = headers, .timestamp = Timestamp{42}});
  }
  flush();
  auto reader = must(record::RecordReader::open(record::BatchView{partition.batches.at(0).data()}));
  record::Record record;
  REQUIRE(reader.next(record));
  CHECK(record.key == "");
  CHECK(record.timestamp == Timestamp{42});
  std::vector<record::Header> headers;
  for (const record::Header& header : record.headers) headers.push_back(header);
  CHECK(headers ==
        std::vector<record::Header>{{"trace", "a text that is too long to be stored inline"}, {"trace", {}}});
}

TEST_CASE_METHOD(Producing, "records are spread by key, by turns or by the caller's rule") {
  cluster.add_topic("orders", 3);
  SECTION("even a few without a key are spread evenly") {
    send(6);
    flush();
    CHECK(sizes() == std::vector<std::int64_t>{2, 2, 2});
  }
  SECTION("those without a key avoid a partition that has no leader") {
    cluster.partition("orders", 1).elect(-1);
    send(6);
    flush();
    CHECK(sizes() == std::vector<std::int64_t>{3, 0, 3});
  }
  SECTION("a key stays with its partition") {
    send(6, {.key = "c42"});
    flush();
    CHECK(sizes().at((murmur2("c42") & 0x7fffffff) % 3) == 6);
  }
  SECTION("a custom partitioner decides, and its mistakes fail only their records") {
    settings.partitioner = [](auto, auto, auto value, std::size_t count) {
      return static_cast<PartitionId>(value == "0" ? count : count - 1);
    };
    send(3);
    flush();
    CHECK(sizes() == std::vector<std::int64_t>{0, 0, 2});
    CHECK_THAT(fates[0].error->message(), Contains("no partition 3"));
  }
  SECTION("a partition that was added since is found") {
    send();
    flush();
    cluster.topics["orders"].partitions.push_back({.leader = NodeId{1}});
    send(1, {.partition = PartitionId{3}});
    flush();
    CHECK(sizes().at(3) == 1);
  }
}

TEST_CASE_METHOD(Producing, "with acks 0 a record is reported once it has left, without an offset") {
  settings.acks = Acks::none;
  const auto& partition = warm_up();
  send(20);
  flush();
  cluster.world.run_for(10ms);
  CHECK(partition.values() == numbers(0, 21));
  CHECK((!fates[20].offset && !fates[20].error));
}

TEST_CASE_METHOD(Producing, "five batches are in flight, and no more") {
  const auto& partition = warm_up();
  cluster.world.cut_one_way(cluster.host(1), cluster.client_host());
  send(20);
  cluster.world.run_for(100ms);
  CHECK(partition.batches.size() == 1 + 5);
  cluster.world.heal_all_links();
  flush();
  check_all_written_in_order();
}

TEST_CASE_METHOD(Producing, "a first batch that is refused for a while is not overtaken") {
  cluster.add_topic("orders");
  cluster.produce_script = {ErrorCode::not_enough_replicas};
  settings.batch_size = 0;
  send(10);
  flush();
  check_all_written_in_order();
}

TEST_CASE_METHOD(Producing, "batches whose answers were lost are written once") {
  warm_up();
  cluster.answers_to_lose = 1;
  send(20);
  flush();
  check_all_written_in_order();
}

TEST_CASE_METHOD(Producing, "a crashed leader costs tens of milliseconds") {
  auto& partition = warm_up();
  send(20);
  cluster.world.run_for(1ms);
  cluster.crash(1);
  cluster.world.after(30ms, [&] { partition.elect(2); });
  CHECK(flush() < 30ms + 50ms);
  check_all_written_in_order();
}

TEST_CASE_METHOD(Producing, "a silent leader is left soon after it is replaced, long before requests time out") {
  auto& partition = warm_up();
  cluster.world.isolate(cluster.host(1));
  send(20);
  cluster.world.after(3s, [&] { partition.elect(2); });
  CHECK(flush() < 3s + 1500ms);
  check_all_written_in_order();
}

TEST_CASE_METHOD(Producing, "a refused batch fails alone, and those behind it go on in a new epoch") {
  const auto& partition = warm_up();
  cluster.produce_script = {ErrorCode::invalid_record};
  send(4);
  flush();
  CHECK(partition.values() == std::vector<std::string>{"0", "2", "3", "4"});
  CHECK(fates[1].error->code == ErrorCode::invalid_record);
  CHECK(!fates[1].unknown);
  CHECK(record::BatchView{partition.batches.back().data()}.producer_epoch() == ProducerEpoch{1});
}

TEST_CASE_METHOD(Producing, "a record that times out says why, and whether it may have been written") {
  settings.delivery_timeout = 2s;
  const auto& partition = warm_up();
  SECTION("refused each time") {
    cluster.produce_script.assign(1000, ErrorCode::not_enough_replicas);
    send();
    CHECK(flush() == 2s);
    CHECK(fates[1].error->code == ErrorCode::not_enough_replicas);
    CHECK(!fates[1].unknown);
  }
  SECTION("never answered") {
    cluster.world.cut_link(cluster.client_host(), cluster.host(1));
    send();
    CHECK(flush() == 2s);
    CHECK(fates[1].unknown);
  }
  cluster.produce_script.clear();
  cluster.world.heal_all_links();
  send();
  flush();
  CHECK(partition.values().back() == "2");
}

TEST_CASE_METHOD(Producing, "batches stay within the default limit of a broker") {
  settings.batch_size = 64 << 20;
  const auto& partition = cluster.add_topic("orders");
  const std::string large(100'000, 'x');
  send(25, {.value = large});
  flush();
  CHECK(partition.end == Offset{25});
  CHECK(cluster.requests["Produce"] == 3);
}

TEST_CASE_METHOD(Producing, "a batch that is too large is split, and only a record that is too large fails") {
  settings.codec = GENERATE(record::Codec::none, record::Codec::lz4);
  settings.idempotence = GENERATE(true, false);
  cluster.max_batch_size = 1000;
  const auto& partition = cluster.add_topic("orders");
  std::string noise;
  while (noise.size() < 2000) noise += static_cast<char>(cluster.world.random().next());
  send(1000);
  send(1, {.value = noise});
  send(1000);
  flush();
  CHECK(partition.end == Offset{2000});
  CHECK_THAT(fates[1000].error->message(), Contains("max.message.bytes"));
  CHECK(!fates[1000].unknown);
  auto expected = numbers(0, 2001);
  expected.erase(expected.begin() + 1000);
  if (*settings.idempotence) CHECK(partition.values() == expected);
}

TEST_CASE_METHOD(Producing, "a full buffer has no room until records are acknowledged") {
  settings.buffer_memory = 2000;
  warm_up();
  cluster.host(1).pause();
  while (producer().has_room()) send();
  CHECK(sent < 40);
  bool room = false;
  producer().await_room([&] { room = true; });
  CHECK(!cluster.world.run_until([&] { return room; }, 1s));
  cluster.host(1).resume();
  CHECK(cluster.world.run_until([&] { return room; }, 1s));
}

TEST_CASE_METHOD(Producing, "closed bootstrap addresses fail at once at first contact, and are waited for later") {
  const bool had_contact = GENERATE(false, true);
  if (had_contact) warm_up();
  for (const int node : {1, 2, 3}) cluster.crash(node);
  cluster.world.after(10s, [&] { cluster.start(1); });
  send();
  if (had_contact) {
    CHECK(flush() < 11s);
    return check_all_written_in_order();
  }
  CHECK(flush() < 10ms);
  CHECK(fates[0].error->code == ErrorCode::cluster_unreachable);
  CHECK_THAT(fates[0].error->message(), Contains("broker1:9092") && Contains("broker3:9092"));
}

TEST_CASE_METHOD(Producing, "a topic that was deleted and created again is written to") {
  warm_up().elect(1);
  auto& second = cluster.add_topic("orders");
  second.leader = NodeId{3};
  send(3);
  CHECK(flush() < 100ms);
  CHECK(second.values() == numbers(1, 4));
}

TEST_CASE_METHOD(Producing, "a deleted topic comes back only for a record of its own") {
  warm_up();
  cluster.topics.clear();
  cluster.world.run_for(GENERATE(0, 2) * settings.metadata_max_age);
  producer().send("other", {.value = "x", .token = static_cast<std::uint64_t>(sent++)});
  flush();
  CHECK(!cluster.topics.contains("orders"));
  send();
  flush();
  CHECK(cluster.partition("orders", 0).values() == numbers(2, 3));
}

TEST_CASE_METHOD(Producing, "a record for a new partition waits out an outage") {
  warm_up();
  cluster.topics["orders"].partitions.push_back({.leader = NodeId{1}});
  for (const int node : {1, 2, 3}) cluster.crash(node);
  cluster.world.after(10s, [&] { cluster.start(1); });
  send(1, {.partition = PartitionId{1}});
  flush();
  CHECK(sizes().at(1) == 1);
}

TEST_CASE_METHOD(Producing, "a batch that is too large, and may have been written, fails at once") {
  settings.idempotence = GENERATE(true, false);
  settings.max_in_flight = 1;
  cluster.add_topic("orders");
  send();
  flush();
  cluster.max_batch_size = 1000;
  cluster.answers_to_lose = 1;
  send(500);
  CHECK(flush() < 1s);
  CHECK(fates[1].unknown);
}

TEST_CASE("through crashes, resets and refusals, at any versions, every record is written once and in order") {
  const auto seed = static_cast<std::uint64_t>(GENERATE(range(1, 21)));
  CAPTURE(seed);
  Producing story{seed};
  FakeCluster& cluster = story.cluster;
  story.settings.random_versions = true;
  auto& partition = story.warm_up();
  Random& random = cluster.world.random();
  for (int round = 0; round < 60; ++round) {
    story.send(static_cast<int>(random.between(1, 8)));
    cluster.world.run_for(cluster.world.between(0ms, 8ms));
    const int leader = raw(partition.leader);
    if (random.one_in(6)) cluster.produce_script.push_back(ErrorCode::not_enough_replicas);
    if (random.one_in(10)) cluster.world.reset_connections(cluster.client_host(), cluster.host(leader));
    if (random.one_in(10)) partition.elect(leader % 3 + 1);
    if (random.one_in(15)) {
      cluster.crash(leader);
      cluster.start(leader);
    }
  }
  story.flush();
  story.check_all_written_in_order();
}

}  // namespace
}  // namespace klog::client
