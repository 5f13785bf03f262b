// Produce, Fetch and ListOffsets, as a client sees them.
#include "protocol/messages/elect_leaders.h"
#include "protocol/messages/list_offsets.h"
#include "protocol/messages/offset_for_leader_epoch.h"
#include "unit/broker/wire_cluster.h"

namespace klog::broker {
namespace {

const std::vector<NodeId> on_all_three{NodeId{1}, NodeId{2}, NodeId{3}};

ProduceResponse::Partition write(Wire& wire, Bytes batch, std::int16_t acks = -1) {
  return only(wire.call(produce_request("t", std::move(batch), acks), by_name));
}

ListOffsetsResponse::Partition offset_at(Wire& wire, Timestamp time, Version version = 11) {
  const ListOffsetsRequest request{.topics = {{"t", {{.timestamp = time}}}}};
  return wire.call(request, version).topics.at(0).partitions.at(0);
}

record::ProducerStamp sequence(std::int32_t number) {
  return {.id = ProducerId{7}, .epoch = ProducerEpoch{0}, .base_sequence = number};
}

}  // namespace

TEST_CASE("every version of Produce writes what every version of Fetch reads") {
  WireCluster cluster;
  cluster.create("t");
  Wire& wire = cluster.connect();
  const TopicId id = cluster.nodes.at(1)->image().topic("t")->id;
  std::int64_t written = 0;
  for (Version version = ProduceRequest::api.min_version; ProduceRequest::api.has(version); ++version) {
    ProduceRequest request = produce_request("t", batch_of("x"));
    request.topic_data[0].topic_id = id;
    CHECK(only(wire.call(request, version)).base_offset == Offset{written++});
  }
  for (Version version = FetchRequest::api.min_version; FetchRequest::api.has(version); ++version) {
    FetchRequest request = fetch_request("t", 0);
    request.topics[0].topic_id = id;
    const auto fetched = only(wire.call(request, version));
    CHECK(fetched.high_watermark == Offset{written});
    CHECK(std::ssize(fetched.records) == written * std::ssize(batch_of("x")));
  }
}

TEST_CASE("a bad batch is refused whole, and costs only its own partition") {
  WireCluster cluster;
  cluster.create("t");
  cluster.create("u");
  Bytes damaged = batch_of("value");
  damaged.mutable_data()[damaged.size() - 2] ^= 1;
  ProduceRequest request = produce_request("t", damaged);
  request.topic_data.push_back(produce_request("u", batch_of("value")).topic_data[0]);
  request.topic_data.push_back(produce_request("../v", batch_of("value")).topic_data[0]);

  Wire& wire = cluster.connect();
  const ProduceResponse response = wire.call(request, by_name);
  CHECK(response.responses.at(0).partition_responses.at(0).error == ErrorCode::corrupt_message);
  CHECK(response.responses.at(1).partition_responses.at(0).error == ErrorCode::none);
  CHECK(response.responses.at(2).partition_responses.at(0).error == ErrorCode::unknown_topic_or_partition);
  CHECK(offset_at(wire, ListOffsetsRequest::latest).offset == Offset{0});
}

TEST_CASE("a batch must suit the topic, the request and the broker") {
  WireCluster cluster;
  cluster.create("t", {NodeId{1}}, {{"max.message.bytes", "100"}});
  Wire& wire = cluster.connect();
  CHECK(write(wire, batch_of(std::string(100, 'x'))).error == ErrorCode::message_too_large);
  CHECK(write(wire, batch_of("x"), 2).error == ErrorCode::invalid_required_acks);
  CHECK(write(wire, batch_of("x", {ProducerId{1}, ProducerEpoch{0}, 0, true})).error ==
        ErrorCode::transactional_id_authorization_failed);
  const ProduceRequest zstd = produce_request("t", batch_of("x", {}, record::Codec::zstd));
  CHECK(only(wire.call(zstd, 6)).error == ErrorCode::unsupported_compression_type);
  CHECK(only(wire.call(zstd, 7)).base_offset == Offset{0});
}

TEST_CASE("a batch that is checked on a worker still lands before the one behind it") {
  WireCluster cluster;
  cluster.create("t");
  std::string noise;
  for (Random random{1}; noise.size() < 20'000;) noise += std::to_string(random.next());
  Wire& wire = cluster.connect();
  wire.send(produce_request("t", batch_of(noise, {}, record::Codec::gzip)), by_name);
  wire.send(produce_request("t", batch_of("small")), by_name);
  CHECK(only(wire.receive<ProduceResponse>(by_name)).base_offset == Offset{0});
  CHECK(only(wire.receive<ProduceResponse>(by_name)).base_offset == Offset{1});
}

TEST_CASE("acks=0 gets no answer, and a failure closes the connection") {
  WireCluster cluster;
  cluster.create("t");
  Wire& wire = cluster.connect();
  wire.send(produce_request("t", batch_of("x"), 0), by_name);
  CHECK(offset_at(wire, ListOffsetsRequest::latest).offset == Offset{1});
  wire.send(produce_request("missing", batch_of("x"), 0), by_name);
  CHECK(wire.gets_closed());
}

TEST_CASE("a refused first batch keeps its successor from landing before it") {
  WireCluster cluster;
  Wire& wire = cluster.connect();
  REQUIRE(write(wire, batch_of("first", sequence(0))).error == ErrorCode::unknown_topic_or_partition);
  cluster.create("t");
  CHECK(write(wire, batch_of("second", sequence(1))).error == ErrorCode::out_of_order_sequence_number);
  CHECK(write(wire, batch_of("first", sequence(0))).base_offset == Offset{0});
  CHECK(write(wire, batch_of("second", sequence(1))).base_offset == Offset{1});
}

TEST_CASE("a retry waits for the replicas just as its original does") {
  WireCluster cluster{3};
  cluster.create("t", on_all_three);
  Wire& wire = cluster.connect();
  cluster.world.cut_link(cluster.host(1), cluster.host(3));
  ProduceRequest request = produce_request("t", batch_of("x", sequence(0)));
  request.timeout_ms = 100;
  CHECK(only(wire.call(request, by_name)).error == ErrorCode::request_timed_out);
  CHECK(only(wire.call(request, by_name)).error == ErrorCode::request_timed_out);
  CHECK(only(wire.call(fetch_request("t", 0), by_name)).records.empty());

  cluster.world.heal_all_links();
  const auto retried = write(wire, batch_of("x", sequence(0)));
  CHECK((retried.error == ErrorCode::none && retried.base_offset == Offset{0}));
  CHECK(offset_at(wire, ListOffsetsRequest::latest).offset == Offset{1});
}

TEST_CASE("a follower sends clients on to the leader") {
  WireCluster cluster{3};
  cluster.create("t", on_all_three);
  REQUIRE(cluster.world.run_until([&] { return cluster.nodes.at(2)->image().topic("t") != nullptr; }));
  const ProduceResponse response = cluster.connect(2).call(produce_request("t", batch_of("x")), by_name);
  CHECK(only(response).error == ErrorCode::not_leader_or_follower);
  CHECK(only(response).current_leader.leader_id == NodeId{1});
  CHECK(response.node_endpoints.at(0).host == "node1");
}

TEST_CASE("a fetch waits for records, and no longer than it said") {
  WireCluster cluster;
  cluster.create("t");
  Wire& consumer = cluster.connect();
  FetchRequest request = fetch_request("t", 0);
  request.min_bytes = 1;
  request.max_wait_ms = 10'000;
  consumer.send(request, by_name);
  CHECK_FALSE(consumer.is_answered(9s));
  CHECK(consumer.is_answered(2s));
  CHECK(only(consumer.receive<FetchResponse>(by_name)).records.empty());

  consumer.send(request, by_name);
  write(cluster.connect(), batch_of("x"));
  CHECK(consumer.is_answered(10ms));
  CHECK_FALSE(only(consumer.receive<FetchResponse>(by_name)).records.empty());
}

TEST_CASE("a fetch gets the first batch whole whatever its limits, and an error beyond the log") {
  WireCluster cluster;
  cluster.create("t");
  Wire& wire = cluster.connect();
  write(wire, batch_of("one"));
  write(wire, batch_of("two"));
  FetchRequest tiny = fetch_request("t", 0, 1);
  tiny.max_bytes = 1;
  CHECK(only(wire.call(tiny, by_name)).records.size() == batch_of("one").size());
  CHECK(only(wire.call(fetch_request("t", 3), by_name)).error == ErrorCode::offset_out_of_range);
  CHECK(only(wire.call(fetch_request("t", 0))).error == ErrorCode::unknown_topic_id);
  CHECK(wire.call(FetchRequest{.session_id = 5, .session_epoch = 1}).error == ErrorCode::fetch_session_id_not_found);
}

TEST_CASE("requests that name a leader epoch are fenced by it") {
  WireCluster cluster{3};
  cluster.create("t", on_all_three);
  write(cluster.connect(), batch_of("x"));
  cluster.crash(1);
  const metadata::PartitionKey key{cluster.nodes.at(2)->image().topic("t")->id, PartitionId{0}};
  REQUIRE(cluster.world.run_until([&] { return cluster.nodes.at(2)->replicas()->find(key)->leads(); }));
  const Epoch epoch = cluster.nodes.at(2)->replicas()->find(key)->leader_epoch();

  Wire& wire = cluster.connect(2);
  for (const auto& [believed, error] : {std::pair{Epoch{0}, ErrorCode::fenced_leader_epoch},
                                        {epoch, ErrorCode::none},
                                        {successor(epoch), ErrorCode::unknown_leader_epoch}}) {
    FetchRequest fetch = fetch_request("t", 0);
    fetch.topics[0].partitions[0].current_leader_epoch = believed;
    CHECK(only(wire.call(fetch, by_name)).error == error);
    const ListOffsetsRequest list{.topics = {{"t", {{PartitionId{0}, believed, ListOffsetsRequest::earliest}}}}};
    CHECK(wire.call(list).topics.at(0).partitions.at(0).error == error);
    const OffsetForLeaderEpochRequest ask{.topics = {{"t", {{PartitionId{0}, believed, Epoch{0}}}}}};
    const auto end = wire.call(ask).topics.at(0).partitions.at(0);
    CHECK(end.error == error);
    CHECK(end.end_offset == (error == ErrorCode::none ? Offset{1} : none_of<Offset>));
  }
}

TEST_CASE("offsets are found by time") {
  WireCluster cluster;
  cluster.create("t");
  Wire& wire = cluster.connect();
  for (const std::int64_t time : {10, 30, 20}) write(wire, batch_of("x", {}, record::Codec::lz4, Timestamp{time}));
  CHECK(offset_at(wire, Timestamp{11}, 1).offset == Offset{1});
  CHECK(offset_at(wire, Timestamp{31}).offset == none_of<Offset>);
  CHECK(offset_at(wire, ListOffsetsRequest::max_timestamp).timestamp == Timestamp{30});
  CHECK(offset_at(wire, ListOffsetsRequest::earliest).offset == Offset{0});
  CHECK(offset_at(wire, ListOffsetsRequest::latest).offset == Offset{3});
}

TEST_CASE("a search by time is fenced if the leader epoch ends while it runs") {
  WireCluster cluster{3};
  cluster.create("t", on_all_three);
  Wire& wire = cluster.connect();
  REQUIRE(write(wire, batch_of("x")).error == ErrorCode::none);
  const replication::Partition& replica = cluster.replica_of(1, "t");
  cluster.delay_searches(1);
  wire.send(ListOffsetsRequest{.topics = {{"t", {{PartitionId{0}, replica.leader_epoch(), Timestamp{0}}}}}});

  for (const int other : {2, 3}) cluster.world.cut_link(cluster.host(1), cluster.host(other));
  REQUIRE(cluster.world.run_until([&] { return cluster.replica_of(2, "t").leads(); }));
  cluster.world.heal_all_links();
  REQUIRE(cluster.world.run_until([&] { return !replica.leads(); }));
  if (GENERATE(false, true)) {  // Even if the same node leads again by then.
    REQUIRE(cluster.world.run_until([&] { return cluster.state_of(1, "t").isr.size() == 3; }));
    cluster.connect(2).call(ElectLeadersRequest{});
    REQUIRE(cluster.world.run_until([&] { return replica.leads(); }));
  }

  REQUIRE_FALSE(wire.is_answered(0s));
  const auto found = wire.receive<ListOffsetsResponse>().topics.at(0).partitions.at(0);
  CHECK(found.error == ErrorCode::fenced_leader_epoch);
  CHECK(found.offset == none_of<Offset>);
}

TEST_CASE("under flush.messages=1 even acks=1 survives a power cut") {
  WireCluster cluster;
  cluster.create("t", {NodeId{1}}, {{"flush.messages", "1"}});
  cluster.host(1).set_worker_delay(50ms);
  REQUIRE(write(cluster.connect(), batch_of("x"), 1).error == ErrorCode::none);
  cluster.host(1).cut_power(sim::Loss::everything);
  cluster.nodes.erase(1);
  must(cluster.start(1));
  cluster.await_ready(1);
  Wire& wire = cluster.connect();
  cluster.world.run_for(1s);
  CHECK(offset_at(wire, ListOffsetsRequest::latest).offset == Offset{1});
}

TEST_CASE("a leader that may have been replaced does not call a later offset out of range") {
  WireCluster cluster{5};
  cluster.create("t", {NodeId{1}, NodeId{2}});
  Wire& wire = cluster.connect();
  CHECK(only(wire.call(fetch_request("t", 7), 4)).error == ErrorCode::offset_out_of_range);
  for (const int id : {3, 4, 5}) cluster.crash(id);
  cluster.world.run_for(20s);
  CHECK(only(wire.call(fetch_request("t", 0), 4)).error == ErrorCode::none);
  CHECK(only(wire.call(fetch_request("t", 7), 4)).error == ErrorCode::not_leader_or_follower);
}

}  // namespace klog::broker
