#include "client/consumer.h"

#include "fake_cluster.h"
#include "record/builder.h"
#include "support/test.h"

namespace klog::client {
namespace {

using Catch::Contains;
using Values = std::vector<std::string>;

// A consumer of "orders" that takes all that it is offered.
struct Consuming {
  void assign(std::variant<Earliest, Latest, Offset> start, std::optional<Offset> end = {}, int partitions = 1) {
    if (!consumer) consumer.emplace(cluster.client_host().runtime(), settings, [this] { polling ? drain() : void(); });
    std::vector<Assignment> assignments;
    for (int i = 0; i < partitions; ++i) assignments.push_back({{"orders", PartitionId{i}}, start, end});
    consumer->assign(std::move(assignments));
  }
  void drain() {
    for (auto fetched = consumer->poll(); !fetched || *fetched; fetched = consumer->poll()) {
      if (!fetched) errors.push_back(fetched.error());
      if (!fetched) continue;
      for (const record::Record& record : (*fetched)->records) values.emplace_back(*record.value);
    }
  }
  // These say how long it took.
  Duration await(const std::function<bool()>& condition) {
    const Instant start = cluster.world.now();
    REQUIRE(cluster.world.run_until(condition));
    return cluster.world.now() - start;
  }
  Duration await_end() {
    return await([&] { return consumer->finished(); });
  }
  Duration await_values(std::size_t count) {
    return await([&] { return values.size() >= count; });
  }
  std::optional<Offset> position() const { return consumer->position({"orders", PartitionId{0}}); }

  FakeCluster cluster;
  FakeCluster::Partition& log = cluster.add_topic("orders");
  Settings settings = FakeCluster::settings();
  bool polling = true;
  Values values;
  std::vector<Error> errors;
  std::optional<Consumer> consumer;
};

// As compaction leaves it: it spans more offsets than it has records.
Bytes thinned(Bytes batch, std::int32_t span) {
  store_big(batch.mutable_data() + record::at::last_offset_delta, span - 1);
  record::seal(batch);
  return batch;
}

Bytes emptied(std::int32_t span) {
  Bytes header = Bytes::copy_of(batch_of({"x"}).view().substr(0, record::header_size));
  store_big(header.mutable_data() + record::at::record_count, std::int32_t{0});
  return thinned(std::move(header), span);
}

TEST_CASE_METHOD(Consuming, "a range is read exactly, also where it starts and ends inside batches of any codec") {
  using record::Codec;
  settings.random_versions = true;
  const Codec codec = GENERATE(Codec::none, Codec::gzip, Codec::snappy, Codec::lz4, Codec::zstd);
  log.append(batch_of(numbers(0, 5000), {}, codec));
  log.append(batch_of(numbers(5000, 5010), {}, codec));
  assign(Offset{3}, Offset{5005});
  await_end();
  CHECK(values == numbers(3, 5005));
  CHECK(position() == Offset{5005});
}

TEST_CASE_METHOD(Consuming, "from the latest offset, only new records are read") {
  log.append(batch_of({"old"}));
  assign(Latest{});
  await([&] { return position() == Offset{1}; });
  log.append(batch_of({"new"}));
  await_values(1);
  CHECK(values == Values{"new"});
  CHECK(!consumer->finished());
}

TEST_CASE_METHOD(Consuming, "an empty partition ends at once") {
  assign(Earliest{}, Offset{0});
  CHECK(await_end() < 20ms);
  CHECK(errors.empty());
}

TEST_CASE_METHOD(Consuming, "batches above the byte limit, and cut-off ones, hold up no partition") {
  settings.partition_fetch_bytes = GENERATE(10U, 150U);
  cluster.add_topic("orders", 4);
  for (auto& partition : cluster.topics["orders"].partitions) {
    for (int i = 0; i < 10; ++i) partition.append(batch_of(numbers(0, 5)));
  }
  assign(Earliest{}, Offset{50}, 4);
  CHECK(await_end() < 100ms);
  CHECK(values.size() == 200);
}

TEST_CASE_METHOD(Consuming, "the position passes gaps, empty batches and a compacted tail") {
  log.append(thinned(batch_of({"a"}), 5));
  log.end = Offset{20};
  log.append(emptied(10));
  log.append(thinned(batch_of({"b"}), 3));
  settings.partition_fetch_bytes = GENERATE(1U, 10'000U);
  SECTION("to the end of the log") {
    assign(Earliest{}, log.end);
    await_end();
    CHECK(values == Values{"a", "b"});
    CHECK(position() == Offset{33});
  }
  SECTION("to an end inside a gap") {
    assign(Offset{1}, Offset{10});
    await_end();
    CHECK(values.empty());
    CHECK(position() == Offset{10});
  }
}

TEST_CASE_METHOD(Consuming, "markers are never shown, and aborted records only when uncommitted ones are read") {
  const auto write = [&](int producer, const std::string& value) {
    log.append(batch_of({value}, {ProducerId{producer}, ProducerEpoch{0}, 0, true}));
  };
  const auto end = [&](int producer, bool commit) {
    log.append(record::build_marker(ProducerId{producer}, ProducerEpoch{0}, {commit}, Timestamp{1000}));
  };
  write(1, "aborted");
  write(2, "committed");
  log.append(batch_of({"plain"}));
  end(1, false);
  write(1, "retried");
  end(2, true);
  end(1, true);
  log.aborted = {{ProducerId{1}, Offset{0}}};
  settings.read_committed = GENERATE(true, false);
  assign(Earliest{}, log.end);
  await_end();
  Values expected{"committed", "plain", "retried"};
  if (!settings.read_committed) expected.insert(expected.begin(), "aborted");
  CHECK(values == expected);
  CHECK(position() == Offset{7});
}

TEST_CASE_METHOD(Consuming, "damage is reported after the good records before it") {
  log.append(batch_of({"good"}));
  log.append(batch_of({"bad"}));
  Bytes& bad = log.batches.back();
  bad.mutable_data()[GENERATE(as<std::size_t>{}, record::at::magic, record::header_size + 6)] ^= 1;
  assign(Earliest{});
  await_end();
  CHECK(values == Values{"good"});
  REQUIRE(errors.size() == 1);
  CHECK(errors[0].code == ErrorCode::corrupt_message);
  CHECK_THAT(errors[0].message(), Contains("offset 1"));
}

TEST_CASE_METHOD(Consuming, "batches may be newer than the high watermark beside them, but may not leap past it") {
  for (const char* value : {"a", "b", "c"}) log.append(batch_of({value}));
  log.end = Offset{1};
  const bool leaps = GENERATE(false, true);
  if (leaps) log.batches.back().mutable_data()[4] ^= 1;
  assign(Earliest{}, Offset{3});
  await_end();
  CHECK(values == (leaps ? Values{"a", "b"} : Values{"a", "b", "c"}));
  CHECK(errors.size() == (leaps ? 1U : 0U));
}

TEST_CASE_METHOD(Consuming, "a position that the log has lost is reset, or fails, as the setting says") {
  log.start = log.end = Offset{10};
  log.append(batch_of({"kept"}));
  settings.offset_reset = GENERATE(OffsetReset::earliest, OffsetReset::latest, OffsetReset::fail);
  assign(Offset{2}, log.end);
  await_end();
  CHECK(values.size() == (settings.offset_reset == OffsetReset::earliest ? 1 : 0));
  CHECK(errors.size() == (settings.offset_reset == OffsetReset::fail ? 1 : 0));
}

TEST_CASE_METHOD(Consuming, "a new leader is read within tens of milliseconds, even if a long poll is waiting there") {
  cluster.add_topic("orders", 3).append(batch_of({"before"}));
  assign(Earliest{}, {}, 3);
  await_values(1);
  cluster.world.run_for(50ms);
  cluster.crash(1);
  cluster.partition("orders", 0).elect(2);
  cluster.partition("orders", 0).append(batch_of({"after"}));
  CHECK(await_values(2) < 30ms);
  CHECK(values == Values{"before", "after"});
}

TEST_CASE_METHOD(Consuming, "records that an unclean leader has replaced are noticed") {
  settings.offset_reset = GENERATE(OffsetReset::earliest, OffsetReset::fail);
  log.append(batch_of({"kept"}));
  log.append(batch_of({"lost"}));
  assign(Earliest{});
  await_values(2);
  log.batches.pop_back();
  log.end = Offset{1};
  log.elect(2);
  log.append(batch_of({"instead", "more"}));
  if (settings.offset_reset == OffsetReset::fail) {
    await_end();
    CHECK_THAT(errors.at(0).message(), Contains("from offset 1"));
  } else {
    await_values(4);
    CHECK(values == Values{"kept", "lost", "instead", "more"});
  }
}

TEST_CASE_METHOD(Consuming, "a topic that was deleted and created again is read from its start") {
  log.elect(1);
  log.append(batch_of({"first"}));
  assign(Earliest{});
  await_values(1);
  cluster.add_topic("orders").append(batch_of({"second", "third"}));
  await_values(3);
  CHECK(values == Values{"first", "second", "third"});
}

TEST_CASE_METHOD(Consuming, "a consumer that is not polled stops fetching, and does not time out") {
  settings.prefetch_bytes = 5000;
  settings.partition_fetch_bytes = 1000;
  for (int i = 0; i < 100; ++i) log.append(batch_of({std::string(900, 'x')}));
  polling = false;
  assign(Earliest{}, log.end);
  cluster.world.run_for(5min);
  CHECK(cluster.fetched_bytes < 7000);
  polling = true;
  drain();
  await_end();
  CHECK(values.size() == 100);
}

TEST_CASE_METHOD(Consuming, "a new assignment drops what was fetched for the old one") {
  log.append(batch_of(numbers(0, 10)));
  polling = false;
  assign(Earliest{});
  cluster.world.run_for(50ms);
  polling = true;
  assign(Offset{8}, log.end);
  CHECK(await_end() < 20ms);
  CHECK(values == numbers(8, 10));
}

TEST_CASE_METHOD(Consuming, "a missing topic or partition is an error at once, and is not created") {
  const bool has_topic = GENERATE(true, false);
  if (!has_topic) cluster.topics.clear();
  assign(Earliest{}, Offset{0}, 2);
  CHECK(await_end() < 100ms);
  CHECK_THAT(errors.at(0).message(), Contains(has_topic ? "no partition 1" : "'orders' does not exist"));
  cluster.world.run_for(1s);
  CHECK(cluster.topics.contains("orders") == has_topic);
}

TEST_CASE_METHOD(Consuming, "a partition without a leader is waited for until the timeout") {
  log.elect(-1);
  assign(Earliest{});
  CHECK(await_end() >= settings.timeout);
  CHECK(errors.at(0).code == ErrorCode::leader_not_available);
  CHECK(cluster.requests["Metadata"] < 200);
}

}  // namespace
}  // namespace klog::client
