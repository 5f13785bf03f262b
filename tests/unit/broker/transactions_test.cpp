// What a transaction survives. tests/interop holds the error codes against Kafka's.
#include "broker/handlers.h"
#include "metadata/topic_name.h"
#include "unit/broker/wire_cluster.h"

namespace klog::broker {
namespace {

constexpr Version verified = 11;  // The last Produce that does not add its partition.

// One producer, and one topic that lives on a node of its own: neither coordinator starts there.
class Deal {
 public:
  explicit Deal(config::Properties settings = {}) : cluster{3, with_small_topics(std::move(settings))} {
    coordinator = find(CoordinatorType::transaction);
    const int grouper = find(CoordinatorType::group);
    while (leader == coordinator || leader == grouper) ++leader;
    cluster.create("t", {NodeId{leader}});
    const InitProducerIdResponse started = init();
    REQUIRE(started.error == ErrorCode::none);
    id = started.producer_id;
    epoch = started.producer_epoch;
  }

  int find(CoordinatorType type) {
    const FindCoordinatorResponse found =
        cluster.connect(leader).call(FindCoordinatorRequest{.key = "x", .key_type = type}, 3);
    REQUIRE(found.error == ErrorCode::none);
    pass(1s);
    return raw(found.node_id);
  }
  void pass(Duration span) {
    cluster.world.run_until([] { return false; }, span);
  }

  InitProducerIdResponse init() {
    return cluster.connect(coordinator)
        .call(InitProducerIdRequest{.transactional_id = "x", .transaction_timeout_ms = 60'000});
  }
  ProduceRequest batch(std::int32_t sequence = 0) const {
    ProduceRequest request = produce_request("t", batch_of("v", {id, epoch, sequence, true}));
    request.transactional_id = "x";
    return request;
  }
  ErrorCode write(Version version = by_name, std::int32_t sequence = 0) {
    return only(cluster.connect(leader).call(batch(sequence), version)).error;
  }
  ErrorCode add() {
    const AddPartitionsToTxnRequest request{.v3_and_below_transactional_id = "x",
                                            .v3_and_below_producer_id = id,
                                            .v3_and_below_producer_epoch = epoch,
                                            .v3_and_below_topics = {{"t", {PartitionId{0}}}}};
    return cluster.connect(coordinator)
        .call(request, 3)
        .results_by_topic_v3_and_below.at(0)
        .results_by_partition.at(0)
        .partition_error;
  }
  ErrorCode end(bool commit, Version version = 5) {
    const EndTxnResponse ended = cluster.connect(coordinator).call(EndTxnRequest{"x", id, epoch, commit}, version);
    epoch = if_set(ended.producer_epoch).value_or(epoch);
    return ended.error;
  }
  ErrorCode mark(ProducerEpoch with, std::int32_t coordinator_epoch, std::int8_t version = 0) {
    const WriteTxnMarkersRequest request{{{id, with, false, {{"t", {PartitionId{0}}}}, coordinator_epoch, version}}};
    return cluster.connect(leader).call(request).markers.at(0).topics.at(0).partitions.at(0).error;
  }
  DescribeTransactionsResponse::Transaction describe() {
    return cluster.connect(coordinator).call(DescribeTransactionsRequest{{"x"}}).transaction_states.at(0);
  }
  FetchResponse::Partition read() {
    FetchRequest request = fetch_request("t", 0);
    request.isolation_level = IsolationLevel::read_committed;
    return only(cluster.connect(leader).call(request, by_name));
  }
  Offset offset_at(Timestamp time, IsolationLevel isolation) {
    const ListOffsetsRequest request{.isolation_level = isolation, .topics = {{"t", {{.timestamp = time}}}}};
    const auto found = cluster.connect(leader).call(request).topics.at(0).partitions.at(0);
    REQUIRE(found.error == ErrorCode::none);
    return found.offset;
  }
  // The node whose only part is to follow the coordinator.
  int follower() const { return 1 + 2 + 3 - leader - coordinator; }
  TopicId topic() { return cluster.nodes.at(leader)->image().topic("t")->id; }
  void isolate(int node) {
    for (int other = 1; other <= 3; ++other) {
      if (other != node) cluster.world.cut_link(cluster.host(node), cluster.host(other));
    }
  }

  WireCluster cluster;
  int leader = 1, coordinator = 0;
  ProducerId id{};
  ProducerEpoch epoch{};

 private:
  static config::Properties with_small_topics(config::Properties settings) {
    settings.insert({{"transaction.state.log.num.partitions", "1"}, {"offsets.topic.num.partitions", "1"}});
    return settings;
  }
};

TEST_CASE("what was committed can be read when the commit is answered, and cost one more offset") {
  Deal deal;
  REQUIRE(deal.write() == ErrorCode::none);
  CHECK(deal.read().last_stable_offset == Offset{0});
  REQUIRE(deal.end(true) == ErrorCode::none);
  CHECK(deal.read().last_stable_offset == Offset{2});
  CHECK(deal.read().high_watermark == Offset{2});
}

TEST_CASE("an old client's EndTxn that is still queued when it hangs up ends nothing") {
  Deal deal;
  REQUIRE(deal.add() == ErrorCode::none);
  REQUIRE(deal.write(verified) == ErrorCode::none);
  Wire& impatient = deal.cluster.connect(deal.coordinator);
  sim::Host& coordinator = deal.cluster.host(deal.coordinator);
  impatient.call(DescribeTransactionsRequest{{"x"}});  // So the connection has been accepted.
  coordinator.pause();
  impatient.send(EndTxnRequest{"x", deal.id, deal.epoch, true}, 1);
  impatient.hang_up();
  deal.pass(10ms);
  coordinator.resume();
  deal.pass(1s);
  CHECK(deal.describe().transaction_state == "Ongoing");
  CHECK(deal.end(false, 1) == ErrorCode::none);
}

TEST_CASE("a write that was vouched for, and then overtaken by its transaction's marker, is refused") {
  Deal deal;
  REQUIRE(deal.add() == ErrorCode::none);
  REQUIRE(deal.write(verified, 0) == ErrorCode::none);  // Which brings the link to the coordinator up.
  REQUIRE(deal.end(false, 4) == ErrorCode::none);
  REQUIRE(deal.add() == ErrorCode::none);

  sim::Host &coordinator = deal.cluster.host(deal.coordinator), &leader = deal.cluster.host(deal.leader);
  Wire& late = deal.cluster.connect(deal.leader);
  late.send(deal.batch(1), verified);
  const log::Log& log = deal.cluster.nodes.at(deal.leader)->replicas()->find({deal.topic(), PartitionId{0}})->log();
  deal.cluster.world.cut_one_way(coordinator, leader);
  CHECK_FALSE(late.is_answered(100ms));
  Wire& ender = deal.cluster.connect(deal.coordinator);
  ender.send(EndTxnRequest{"x", deal.id, deal.epoch, false}, 4);
  REQUIRE(deal.mark(deal.epoch, 0) == ErrorCode::none);
  deal.cluster.world.heal_link(coordinator, leader);

  CHECK(only(late.receive<ProduceResponse>(verified)).error == ErrorCode::transaction_abortable);
  CHECK(log.last_stable_offset() == log.end_offset());
}

TEST_CASE("a transaction that was prepared is finished by the next coordinator") {
  Deal deal;
  REQUIRE(deal.write() == ErrorCode::none);
  deal.cluster.crash(deal.leader);
  deal.pass(15s);
  CHECK(deal.end(true) == ErrorCode::none);
  CHECK(deal.describe().transaction_state == "PrepareCommit");
  CHECK(deal.add() == ErrorCode::concurrent_transactions);

  const int first = deal.coordinator;
  deal.cluster.crash(first);
  must(deal.cluster.start(deal.leader));
  must(deal.cluster.start(first));
  deal.pass(20s);
  deal.coordinator = deal.find(CoordinatorType::transaction);
  CHECK(deal.describe().transaction_state == "CompleteCommit");
  CHECK(deal.read().last_stable_offset > Offset{1});
  CHECK(deal.read().aborted_transactions.value().empty());
}

TEST_CASE("the next coordinator knows every partition, and aborts when the time is up") {
  Deal deal;
  REQUIRE(deal.write() == ErrorCode::none);
  deal.cluster.crash(deal.coordinator);
  deal.pass(50s);
  CHECK(deal.read().last_stable_offset == Offset{0});
  deal.pass(11s);
  CHECK(deal.read().last_stable_offset == Offset{2});
  CHECK(deal.read().aborted_transactions.value().size() == 1);
  CHECK(deal.write(by_name, 1) == ErrorCode::invalid_producer_epoch);
}

TEST_CASE("a coordinator that is cut off confirms nothing from memory") {
  Deal deal;
  REQUIRE(deal.add() == ErrorCode::none);
  REQUIRE(deal.end(true, 4) == ErrorCode::none);
  deal.pass(1s);
  SECTION("not a commit, which could be meant for a later transaction") {
    deal.isolate(deal.coordinator);
    CHECK(is_retriable(deal.end(true, 4)));
  }
  SECTION("nor a stable offset") {
    const int grouper = deal.find(CoordinatorType::group);
    deal.isolate(grouper);
    CHECK(is_retriable(
        deal.cluster.connect(grouper).call(OffsetFetchRequest{.group_id = "x", .require_stable = true}, 7).error));
  }
}

TEST_CASE("a coordinator neither confirms nor acts on a step that its follower lacks") {
  Deal deal{{{"broker.session.timeout.ms", "60000"}}};  // A stalled follower stays in the ISR.
  sim::Host& follower = deal.cluster.host(deal.follower());
  SECTION("adding a partition") {
    follower.pause();
    CHECK(is_retriable(deal.add()));
    CHECK(is_retriable(deal.add()));  // Though by now it has the partition in memory.
    follower.resume();
    CHECK(deal.add() == ErrorCode::none);
  }
  SECTION("ending the transaction") {
    const bool commit = GENERATE(true, false);
    REQUIRE(deal.write() == ErrorCode::none);
    const log::Log& log = deal.cluster.replica_of(deal.leader, "t").log();
    follower.pause();
    CHECK(is_retriable(deal.end(commit)));
    CHECK(is_retriable(deal.end(commit)));
    CHECK(log.end_offset() == Offset{1});  // No marker.
    follower.resume();
    CHECK(deal.cluster.world.run_until([&] { return log.last_stable_offset() == Offset{2}; }));
    CHECK(deal.end(commit) == ErrorCode::none);
  }
}

TEST_CASE("a producer's new run that cannot be written spends no epoch") {
  Deal deal{{{"transaction.state.log.min.isr", "3"}}};
  const bool open = GENERATE(false, true);
  if (open) REQUIRE(deal.write() == ErrorCode::none);
  const replication::Partition& journal = deal.cluster.replica_of(deal.coordinator, metadata::transactions_topic);
  deal.cluster.crash(deal.follower());
  REQUIRE(deal.cluster.world.run_until([&] { return !journal.has_enough_replicas(); }));
  for (int attempt = 0; attempt < 3; ++attempt) CHECK(deal.init().error == ErrorCode::coordinator_not_available);

  must(deal.cluster.start(deal.follower()));
  REQUIRE(deal.cluster.world.run_until([&] { return journal.has_enough_replicas(); }));
  CHECK(deal.describe().producer_epoch == deal.epoch);
  if (open) {
    CHECK(deal.end(true) == ErrorCode::none);
  } else {
    CHECK(deal.init().producer_epoch == successor(deal.epoch));
  }
}

TEST_CASE("a reader of committed records is told of no offset past an open transaction") {
  Deal deal;
  Wire& wire = deal.cluster.connect(deal.leader);
  const auto write_plain = [&](Timestamp time) {
    return only(wire.call(produce_request("t", batch_of("v", {}, record::Codec::none, time)), by_name)).base_offset;
  };
  REQUIRE(write_plain(Timestamp{500}) == Offset{0});
  REQUIRE(deal.write() == ErrorCode::none);  // At time 1000.
  REQUIRE(write_plain(Timestamp{2000}) == Offset{2});

  constexpr IsolationLevel committed = IsolationLevel::read_committed, all = IsolationLevel::read_uncommitted;
  CHECK(deal.offset_at(ListOffsetsRequest::latest, committed) == Offset{1});
  CHECK(deal.offset_at(Timestamp{500}, committed) == Offset{0});
  CHECK(deal.offset_at(Timestamp{1000}, committed) == none_of<Offset>);
  CHECK(deal.offset_at(Timestamp{2000}, committed) == none_of<Offset>);
  CHECK(deal.offset_at(ListOffsetsRequest::latest, all) == Offset{3});
  CHECK(deal.offset_at(Timestamp{2000}, all) == Offset{2});

  REQUIRE(deal.end(true) == ErrorCode::none);
  CHECK(deal.offset_at(ListOffsetsRequest::latest, committed) == Offset{4});
  CHECK(deal.offset_at(Timestamp{1000}, committed) == Offset{1});
}

TEST_CASE("late markers are fenced, also after a restart") {
  Deal deal;
  REQUIRE(deal.write() == ErrorCode::none);
  const ProducerEpoch first = deal.epoch;
  REQUIRE(deal.end(true) == ErrorCode::none);
  REQUIRE(deal.mark(deal.epoch, 5, 2) == ErrorCode::none);  // A tool's, which must not fence the coordinator.
  REQUIRE(deal.write() == ErrorCode::none);
  must(deal.cluster.stop(deal.leader));
  deal.cluster.crash(deal.leader);
  must(deal.cluster.start(deal.leader));
  deal.pass(5s);

  CHECK(deal.mark(first, 5) == ErrorCode::invalid_producer_epoch);
  CHECK(deal.mark(deal.epoch, 5, 2) == ErrorCode::invalid_producer_epoch);
  CHECK(deal.mark(successor(deal.epoch), -1, 2) == ErrorCode::transaction_coordinator_fenced);
  CHECK(deal.read().last_stable_offset == Offset{3});
  deal.coordinator = deal.find(CoordinatorType::transaction);
  CHECK(deal.end(true) == ErrorCode::none);
  CHECK(deal.read().last_stable_offset == Offset{5});
}

TEST_CASE("a transaction ends though its topic was deleted, and its id is forgotten in time") {
  Deal deal{{{"transactional.id.expiration.ms", "30000"}}};
  REQUIRE(deal.write() == ErrorCode::none);
  deal.pass(40s);
  REQUIRE(deal.cluster.connect()
              .call(DeleteTopicsRequest{.topic_names = {"t"}, .timeout_ms = 5000}, 5)
              .responses.at(0)
              .error == ErrorCode::none);
  CHECK(deal.end(true) == ErrorCode::none);
  deal.pass(29s);
  CHECK(deal.describe().transaction_state == "CompleteCommit");
  deal.pass(2s);
  CHECK(deal.describe().error == ErrorCode::transactional_id_not_found);
  CHECK(deal.end(false) == ErrorCode::invalid_producer_id_mapping);
}

TEST_CASE("past its limit a broker takes no new transactional id, and serves those that it has") {
  Deal deal{{{"transaction.coordinator.max.ids", "1"}}};
  Wire& wire = deal.cluster.connect(deal.coordinator);
  CHECK(wire.call(InitProducerIdRequest{"y", 1000}).error == ErrorCode::policy_violation);
  CHECK(wire.call(InitProducerIdRequest{"x", 1000}).error == ErrorCode::none);
}

TEST_CASE("the topic of transactions is not the clients' to write to or delete") {
  Deal deal;
  const std::string topic{metadata::transactions_topic};
  Wire& wire = deal.cluster.connect(deal.coordinator);
  CHECK(only(wire.call(produce_request(topic, batch_of("x")), by_name)).error == ErrorCode::invalid_topic_exception);
  CHECK(wire.call(DeleteTopicsRequest{.topic_names = {topic}, .timeout_ms = 5000}, 5).responses.at(0).error ==
        ErrorCode::invalid_request);
}

}  // namespace
}  // namespace klog::broker
