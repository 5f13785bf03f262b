#include "metadata/image.h"

#include "metadata/topic_name.h"
#include "support/test.h"

namespace klog::metadata {
namespace {

constexpr NodeId one{1}, two{2};
constexpr TopicId orders_id{7, 7};
constexpr PartitionKey orders_0{orders_id, PartitionId{0}}, orders_1{orders_id, PartitionId{1}};

Partition on_both() { return {.replicas = {one, two}, .isr = {one, two}, .leader = one}; }

Partition failed_over() {
  return {.replicas = {one, two},
          .isr = {two},
          .eligible = {one},
          .leader = two,
          .leader_epoch = Epoch{1},
          .epoch = PartitionEpoch{1}};
}

Records two_brokers_and_orders() {
  return {BrokerRegistered{{.id = one,
                            .epoch = BrokerEpoch{1},
                            .incarnation = {1, 2},
                            .directory = {3, 4},
                            .rack = "a",
                            .endpoints = {{"PLAINTEXT", {"one", 9092}}},
                            .peer_address = {"one", 9093}}},
          BrokerRegistered{{.id = two, .epoch = BrokerEpoch{1}}},
          TopicCreated{{.id = orders_id,
                        .name = "my.orders",
                        .configs = {{"min.insync.replicas", "2"}},
                        .partitions = {on_both(), on_both()}}},
          ProducerIdsAllocated{ProducerId{1000}}};
}

Changes replayed(Image& image, const Records& records) {
  Changes changes;
  must(image.replay(records, changes));
  return changes;
}

Image image_of(const Records& records) {
  Image image;
  replayed(image, records);
  return image;
}

std::string hex_of(const Bytes& bytes) {
  std::string text;
  for (const char byte : bytes.view()) text += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return text;
}

Records one_of_each() {
  Records records = two_brokers_and_orders();
  records.insert(records.end(), {BrokerChanged{.id = two, .epoch = BrokerEpoch{1}, .stopping = true},
                                 TopicGrown{.id = orders_id, .added = {on_both()}},
                                 PartitionChanged{.key = orders_1, .state = failed_over()}, TopicRemoved{orders_id}});
  return records;
}

}  // namespace

TEST_CASE("a topic is found by name and by id, and nothing else is") {
  const Image image = image_of(two_brokers_and_orders());
  REQUIRE(image.topic(orders_id));
  CHECK(image.topic("my.orders") == image.topic(orders_id));
  CHECK(image.colliding_topic("my_orders") == image.topic(orders_id));
  CHECK(image.partition(orders_1)->leader == one);
  CHECK(image.partition_count() == 2);
  CHECK(image.replica_count() == 4);

  CHECK_FALSE(image.topic("my_orders"));
  CHECK_FALSE(image.partition(orders_id, PartitionId{2}));
  CHECK_FALSE(image.partition(orders_id, PartitionId{-1}));
  CHECK_FALSE(image.partition(TopicId{1, 1}, PartitionId{0}));
  CHECK_FALSE(image.broker(NodeId{3}));
}

TEST_CASE("changes name what a replay touched and nothing more") {
  Image image = image_of(two_brokers_and_orders());

  Changes changes = replayed(image, {PartitionChanged{.key = orders_1, .state = failed_over()}});
  CHECK(changes.partitions == std::set{orders_1});
  CHECK(changes.topics.empty());
  CHECK(changes.brokers.empty());

  changes = replayed(image, {BrokerChanged{.id = two, .epoch = BrokerEpoch{1}}});
  CHECK(changes.brokers == std::set{two});
  CHECK(changes.partitions.empty());
  CHECK(image.broker(two)->active());

  changes = replayed(image, {TopicGrown{.id = orders_id, .added = {on_both()}}});
  CHECK(changes.topics == std::set{orders_id});
  CHECK(changes.partitions == std::set{PartitionKey{orders_id, PartitionId{2}}});

  CHECK(replayed(image, {ProducerIdsAllocated{ProducerId{2000}}}).empty());
}

TEST_CASE("removing a topic names its partitions and frees its name") {
  Image image = image_of(two_brokers_and_orders());
  const Changes changes = replayed(image, {TopicRemoved{orders_id}});
  CHECK(changes.topics == std::set{orders_id});
  CHECK(changes.partitions == std::set{orders_0, orders_1});
  CHECK(image.partition_count() == 0);
  CHECK(image.replica_count() == 0);

  replayed(image, {TopicCreated{{.id = {8, 8}, .name = "my_orders", .partitions = {on_both()}}}});
  CHECK(image.topic("my_orders"));
}

TEST_CASE("a snapshot rebuilds the image") {
  Image image = image_of(two_brokers_and_orders());
  replayed(image, {BrokerChanged{.id = two, .epoch = BrokerEpoch{1}, .stopping = true},
                   PartitionChanged{.key = orders_1, .state = failed_over()}});
  CHECK(image_of(must(decode(encode(image.snapshot())))) == image);
}

TEST_CASE("records keep the bytes that earlier releases wrote") {
  CHECK(hex_of(encode(one_of_each())) ==
        "090000000001000000000000000100000000000000010000000000000002000000000000000300000000000000040261020a504c"
        "41494e54455854046f6e6523840000046f6e65238500000000010100000000000000020000000000000001000000000000000000"
        "00000000000000000000000000000000000000000000000001010000000000000101000000020000000000000007000000000000"
        "00070a6d792e6f726465727302146d696e2e696e73796e632e7265706c6963617302320303000000010000000201010300000001"
        "00000002010101000000010000000000000000000300000001000000020101030000000100000002010101000000010000000000"
        "0000000000000600000000000003e800010000000200000000000000010001000300000000000000070000000000000007020300"
        "00000100000002010103000000010000000201010100000001000000000000000000000500000000000000070000000000000007"
        "00000001000300000001000000020101020000000202000000010101000000020000000100000001000004000000000000000700"
        "0000000000000700");
}

TEST_CASE("an entry that is cut short or of an unknown kind is an error") {
  const Bytes whole = encode(one_of_each());
  for (std::size_t size = 0; size < whole.size(); ++size) {
    REQUIRE(code_of(decode(whole.slice(0, size))) == ErrorCode::corrupt_message);
  }
  CHECK(code_of(decode(Bytes{std::string{"\x02\x7f"}})) == ErrorCode::unsupported_version);
}

TEST_CASE("a record that does not fit the image is an error that says why") {
  const auto why = [](const Record& record) {
    Changes changes;
    const Status status = image_of(two_brokers_and_orders()).replay(record, changes);
    return status ? "it fits" : status.error().cause;
  };
  const auto changed = [&](auto edit) {
    Partition state = failed_over();
    edit(state);
    return why(PartitionChanged{.key = orders_0, .state = state});
  };
  const auto created = [&](TopicId id, std::string name, std::vector<Partition> partitions) {
    return why(TopicCreated{{.id = id, .name = std::move(name), .partitions = std::move(partitions)}});
  };
  using Catch::Contains;

  CHECK_THAT(why(BrokerRegistered{{.id = one, .epoch = BrokerEpoch{1}}}), Contains("epoch 1 after epoch 1"));
  CHECK_THAT(why(BrokerChanged{.id = one, .epoch = BrokerEpoch{9}}), Contains("not registered with epoch 9"));
  CHECK_THAT(why(TopicGrown{.id = {9, 9}}), Contains("does not exist"));
  CHECK_THAT(why(TopicRemoved{{9, 9}}), Contains("does not exist"));
  CHECK_THAT(why(PartitionChanged{.key = {orders_id, PartitionId{2}}}), Contains("does not exist"));
  CHECK_THAT(why(ProducerIdsAllocated{ProducerId{5}}), Contains("falls from 1000 to 5"));

  CHECK_THAT(created({9, 9}, "my_orders", {on_both()}), Contains("is taken"));
  CHECK_THAT(created(orders_id, "other", {on_both()}), Contains("is taken"));
  CHECK_THAT(created({9, 9}, "../other", {on_both()}), Contains("not allowed"));
  CHECK_THAT(created({9, 9}, "other", {}), Contains("without partitions"));
  CHECK_THAT(created({9, 9}, "other", {Partition{}}), Contains("no replicas"));

  CHECK(changed([](Partition&) {}) == "it fits");
  CHECK_THAT(changed([](Partition& state) { state.epoch = {}; }), Contains("without a new epoch"));
  CHECK_THAT(changed([](Partition& state) { state.leader_epoch = {}; }), Contains("without a new epoch"));
  CHECK_THAT(changed([](Partition& state) { state.replicas.push_back(NodeId{3}); }), Contains("unknown broker"));
  CHECK_THAT(changed([](Partition& state) { state.isr.push_back(NodeId{3}); }), Contains("not among its replicas"));
  CHECK_THAT(changed([](Partition& state) { state.isr = {one}; }), Contains("does not go with its leader"));
}

TEST_CASE("topic names follow Kafka's rules") {
  for (const std::string name : {"a", "Orders_2.v-1", "...", "-", "__consumer_offsets"}) {
    CHECK(validate_topic_name(name).has_value());
  }
  CHECK(validate_topic_name(std::string(249, 'x')).has_value());

  for (const std::string name : {"", ".", "..", "a/b", "../a", "a b", "caf\xc3\xa9", "a\n"}) {
    CHECK(code_of(validate_topic_name(name)) == ErrorCode::invalid_topic_exception);
  }
  CHECK_FALSE(validate_topic_name(std::string{"a\0b", 3}).has_value());
  CHECK_THAT(validate_topic_name(std::string(250, 'x')).error().message(), Catch::Contains("has 250 characters"));
}

}  // namespace klog::metadata
