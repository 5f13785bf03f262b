// A node's start, its data directory, and the requests that are not about records.
#include "protocol/messages/api_versions.h"
#include "protocol/messages/create_partitions.h"
#include "protocol/messages/delete_topics.h"
#include "protocol/messages/describe_configs.h"
#include "protocol/messages/describe_topic_partitions.h"
#include "protocol/messages/find_coordinator.h"
#include "protocol/messages/init_producer_id.h"
#include "protocol/messages/list_offsets.h"
#include "protocol/messages/metadata.h"
#include "unit/broker/wire_cluster.h"

namespace klog::broker {
namespace {

using Catch::Contains;

MetadataRequest metadata_of(const std::string& topic) {
  return {.topics = std::vector<MetadataRequest::Topic>{{.name = topic}}};
}

bool has_entry(sim::Host& host, const std::string& name) {
  return std::ranges::count(must(host.runtime().disk.list("/data")), name, &Disk::Entry::name) > 0;
}

}  // namespace

TEST_CASE("an ApiVersions request that is too new is told what to try, on the same connection") {
  WireCluster cluster;
  Wire& wire = cluster.connect();
  wire.send_bytes(Payload{Bytes{std::string{"\0\x12\0\x63\0\0\0\1\xff\xff???", 13}}});
  const auto refusal = wire.receive<ApiVersionsResponse>(0);
  CHECK(refusal.error == ErrorCode::unsupported_version);
  CHECK(refusal.api_keys.at(0).max_version == ApiVersionsRequest::api.max_version);
  const auto produce = wire.call(ApiVersionsRequest{}, 0).api_keys.at(0);
  CHECK((produce.api_key == 0 && produce.min_version == 0));
}

TEST_CASE("a malformed or unknown request closes its connection, and the log says why") {
  WireCluster cluster;
  Wire& bystander = cluster.connect();
  Wire& wire = cluster.connect();
  wire.send_bytes(Payload{Bytes{GENERATE(std::string{"\0", 1}, std::string{"\x7f\0\0\0\0\0\0\1\xff\xff", 10},
                                         std::string{"\0\3\0\x63\0\0\0\1\xff\xff", 10},
                                         std::string{"\0\3\0\1\0\0\0\1\xff\xff\x7f\xff\xff\xff", 14})}});
  CHECK(wire.gets_closed());
  CHECK(cluster.host(1).logged("closing the connection"));
  CHECK(bystander.call(ApiVersionsRequest{}).error == ErrorCode::none);
}

TEST_CASE("no mutation of a request brings the broker down") {
  WireCluster cluster;
  cluster.create("t");
  const Payload samples[] = {
      encode_request(produce_request("t", batch_of("x", {}, record::Codec::snappy)), by_name, 0, ""),
      encode_request(fetch_request("t", 0), 11, 0, ""),
      encode_request(metadata_of("t"), 12, 0, ""),
      encode_request(ListOffsetsRequest{.topics = {{"t", {{}}}}}, 5, 0, ""),
      encode_request(CreateTopicsRequest{.topics = {{"u", 1, 1, {}, {{"flush.ms", "1"}}}}, .validate_only = true}, 5, 0,
                     ""),
      encode_request(DescribeTopicPartitionsRequest{.cursor = PartitionCursor{"t"}}, 0, 0, "")};
  Random random{1};
  for (int round = 0; round < 600; ++round) {
    Bytes frame = Bytes::copy_of(must(random.pick(samples).flatten()).view());
    frame.mutable_data()[random.below(frame.size())] = static_cast<char>(random.next());
    cluster.connect().send_bytes(Payload{frame});
  }
  CHECK_FALSE(cluster.fatal);
  CHECK(only(cluster.connect().call(produce_request("t", batch_of("x")), by_name)).error == ErrorCode::none);
}

TEST_CASE("Metadata creates a missing topic where both sides allow it, and answers with its leader") {
  WireCluster cluster;
  Wire& wire = cluster.connect();
  MetadataRequest cautious = metadata_of("t");
  cautious.allow_auto_topic_creation = false;
  CHECK(wire.call(cautious).topics.at(0).error == ErrorCode::unknown_topic_or_partition);
  CHECK(wire.call(metadata_of("t")).topics.at(0).partitions.at(0).leader_id == NodeId{1});
  CHECK(wire.call(metadata_of("../t")).topics.at(0).error == ErrorCode::invalid_topic_exception);
  CHECK(wire.call(metadata_of("__consumer_offsets")).topics.at(0).error == ErrorCode::unknown_topic_or_partition);

  const MetadataRequest no_topics{.topics = std::vector<MetadataRequest::Topic>{}};
  CHECK(wire.call(no_topics, 0).topics.size() == 1);
  CHECK(wire.call(no_topics, 1).topics.empty());
  CHECK(wire.call(MetadataRequest{}, 1).topics.size() == 1);
}

TEST_CASE("a broker on every interface names the host by which the client arrived") {
  WireCluster cluster{1, {{"listeners", "PLAINTEXT://0.0.0.0:9092,CONTROLLER://node1:9093"}}};
  CHECK(cluster.connect().call(MetadataRequest{}).brokers.at(0).host == "node1");
}

TEST_CASE("a leader that hears nobody stops serving, and names no leader") {
  WireCluster cluster{3};
  cluster.create("t", {NodeId{1}, NodeId{2}, NodeId{3}});
  Wire& wire = cluster.connect(1);
  cluster.world.cut_link(cluster.host(1), cluster.host(2));
  cluster.world.cut_link(cluster.host(1), cluster.host(3));
  REQUIRE(cluster.world.run_until([&] { return cluster.nodes.at(1)->replicas()->is_cut_off(); }));
  CHECK(only(wire.call(produce_request("t", batch_of("x"), 1), by_name)).error == ErrorCode::not_leader_or_follower);
  CHECK(wire.call(metadata_of("t")).topics.at(0).partitions.at(0).leader_id == none_of<NodeId>);
}

TEST_CASE("DescribeTopicPartitions pages through topics in order") {
  WireCluster cluster;
  Wire& wire = cluster.connect();
  wire.call(CreateTopicsRequest{.topics = {{"b", 3, 1}, {"a", 1, 1}, {"c", 1, 1}}});
  DescribeTopicPartitionsRequest request{.response_partition_limit = 2};
  std::string pages;
  do {
    const auto page = wire.call(request);
    for (const auto& topic : page.topics) {
      for (const auto& partition : topic.partitions)
        pages += fmt::format("{}{}", *topic.name, partition.partition_index);
    }
    pages += '|';
    request.cursor = page.next_cursor;
  } while (request.cursor);
  CHECK(pages == "a0b0|b1b2|c0|");
}

TEST_CASE("DescribeConfigs says where each value comes from") {
  WireCluster cluster{1, {{"log.segment.bytes", "2000000"}}};
  cluster.create("t", {NodeId{1}}, {{"flush.ms", "5"}});
  const std::vector<std::string> keys{"segment.bytes", "segment.ms", "flush.ms"};
  const auto results =
      cluster.connect()
          .call(DescribeConfigsRequest{.resources = {{ResourceType::topic, "t", keys}, {ResourceType::topic, "u"}}})
          .results;
  std::map<std::string, ConfigSource> sources;
  for (const auto& setting : results.at(0).configs)
    sources[setting.name + "=" + *setting.value] = setting.config_source;
  CHECK(sources == std::map<std::string, ConfigSource>{{"flush.ms=5", ConfigSource::dynamic_topic},
                                                       {"segment.bytes=2000000", ConfigSource::static_broker},
                                                       {"segment.ms=604800000", ConfigSource::default_value}});
  CHECK(results.at(1).error == ErrorCode::unknown_topic_or_partition);
}

TEST_CASE("each topic of a creation succeeds or fails by itself") {
  WireCluster cluster;
  const CreateTopicsRequest request{
      .topics = {{"__consumer_offsets", 1, 1}, {"good", 2, 1}, {"wide", 1, 3}, {"odd", 1, 1, {}, {{"flush.m", "1"}}}}};
  const auto topics = cluster.connect().call(request).topics;
  CHECK(topics.at(0).error == ErrorCode::invalid_request);
  CHECK(topics.at(1).num_partitions == 2);
  CHECK(topics.at(2).error == ErrorCode::invalid_replication_factor);
  CHECK_THAT(topics.at(3).error_message.value(), Contains("did you mean 'flush.ms'"));
}

TEST_CASE("a topic that was recreated while a broker was down does not meet its old records") {
  WireCluster cluster{3};
  const std::vector<NodeId> replicas{NodeId{1}, NodeId{3}};
  cluster.create("t", replicas);
  cluster.create("gone", replicas);
  Wire& wire = cluster.connect();
  wire.call(produce_request("t", batch_of("old")), by_name);
  cluster.crash(3);
  wire.call(DeleteTopicsRequest{.topic_names = {"t", "gone"}, .timeout_ms = 5000}, 5);
  cluster.create("t", replicas);

  must(cluster.start(3));
  cluster.await_ready(3);
  const TopicId id = cluster.nodes.at(1)->image().topic("t")->id;
  CHECK(cluster.nodes.at(3)->replicas()->find({id, PartitionId{0}})->log().end_offset() == Offset{0});
  CHECK_FALSE(has_entry(cluster.host(3), "gone-0"));
}

TEST_CASE("producer ids are not used again after a restart, and share groups have no coordinator") {
  WireCluster cluster;
  const ProducerId before = cluster.connect().call(InitProducerIdRequest{}).producer_id;
  cluster.crash(1);
  must(cluster.start(1));
  Wire& wire = cluster.connect();
  CHECK(wire.call(InitProducerIdRequest{}).producer_id > before);
  CHECK(wire.call(FindCoordinatorRequest{.key = "t", .key_type = CoordinatorType::share}, 1).error ==
        ErrorCode::coordinator_not_available);
}

TEST_CASE("the marker of a clean stop is written last and removed first") {
  WireCluster cluster;
  cluster.create("t");
  must(cluster.stop(1));
  cluster.host(1).cut_power(sim::Loss::everything);
  cluster.nodes.erase(1);
  CHECK(has_entry(cluster.host(1), "clean-stop"));

  must(cluster.start(1));
  cluster.host(1).cut_power(sim::Loss::everything);
  CHECK_FALSE(has_entry(cluster.host(1), "clean-stop"));
}

TEST_CASE("a stop that cannot flush a log is not marked as clean") {
  WireCluster cluster;
  cluster.create("t");
  REQUIRE(only(cluster.connect().call(produce_request("t", batch_of("x")), by_name)).error == ErrorCode::none);
  cluster.host(1).files().fail_syncs("/t-0/");  // The marker itself could still be written.
  CHECK(code_of(cluster.stop(1)) == ErrorCode::kafka_storage_error);
  CHECK_FALSE(has_entry(cluster.host(1), "clean-stop"));
}

TEST_CASE("a start that fails while loading logs has already removed the marker of a clean stop") {
  WireCluster cluster;
  cluster.create("t");
  must(cluster.stop(1));
  cluster.crash(1);
  sim::FileSystem& files = cluster.host(1).files();
  files.write("/data/copy-0/partition.id", files.read("/data/t-0/partition.id"));
  REQUIRE(has_entry(cluster.host(1), "clean-stop"));

  const Status started = cluster.start(1);
  REQUIRE_FALSE(started);
  REQUIRE_THAT(started.error().message(), Contains("hold the same partition"));
  cluster.host(1).cut_power(sim::Loss::everything);
  CHECK_FALSE(has_entry(cluster.host(1), "clean-stop"));
}

TEST_CASE("a node refuses a port or a directory that is not its own") {
  WireCluster cluster;
  const auto refusal = [&](const config::Properties& changes) {
    const Status started = cluster.start(1, changes);
    REQUIRE_FALSE(started);
    return started.error().message();
  };
  CHECK_THAT(refusal({}), Contains("9092"));
  CHECK_THAT(refusal({{"listeners", "PLAINTEXT://node1:1,CONTROLLER://node1:2"}}), Contains("locked"));

  cluster.crash(1);
  CHECK_THAT(refusal({{"node.id", "2"}, {"controller.quorum.voters", ""}}), Contains("belongs to node 1"));
  Disk& disk = cluster.host(1).runtime().disk;
  must(disk.create_directory("/home"));
  must(disk.replace_file("/home/notes.txt", ""));
  CHECK_THAT(refusal({{"log.dirs", "/home"}}), Contains("holds 'notes.txt'"));
  must(disk.replace_file("/home/meta.properties", ""));
  CHECK_THAT(refusal({{"log.dirs", "/home"}}), Contains("Apache Kafka"));
}

TEST_CASE("a node that has lost its metadata does not take its logs for strays") {
  WireCluster cluster;
  cluster.create("t");
  cluster.crash(1);
  must(cluster.host(1).runtime().disk.remove("/data/metadata"));
  must(cluster.start(1));
  REQUIRE(cluster.world.run_until([&] { return cluster.fatal.has_value(); }));
  CHECK(cluster.fatal->code == ErrorCode::inconsistent_cluster_id);
  CHECK(has_entry(cluster.host(1), "t-0"));
}

}  // namespace klog::broker
