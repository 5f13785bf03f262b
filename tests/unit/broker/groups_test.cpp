#include "metadata/topic_name.h"
#include "protocol/messages/create_partitions.h"
#include "protocol/messages/find_coordinator.h"
#include "protocol/messages/metadata.h"
#include "protocol/messages/offset_commit.h"
#include "protocol/messages/offset_fetch.h"
#include "unit/broker/wire_cluster.h"

namespace klog::broker {
namespace {

int coordinator_of_g(Wire& wire) {
  const FindCoordinatorResponse found = wire.call(FindCoordinatorRequest{.key = "g"}, 3);
  REQUIRE(found.error == ErrorCode::none);
  return raw(found.node_id);
}

ErrorCode commit_for_g(Wire& wire, std::int64_t offset, const std::string& metadata = "") {
  const OffsetCommitRequest::Partition position{.committed_offset = Offset{offset}, .committed_metadata = metadata};
  const OffsetCommitRequest request{.group_id = "g", .topics = {{.name = "t", .partitions = {position}}}};
  return wire.call(request, 9).topics.at(0).partitions.at(0).error;
}

// The group's coordinator has one follower, which is thus its only successor.
struct CoordinatorPair {
  CoordinatorPair() {
    cluster.create("t");
    coordinator = coordinator_of_g(cluster.connect());
    REQUIRE(commit_for_g(cluster.connect(coordinator), 1) == ErrorCode::none);
    for (const NodeId replica : cluster.state_of(coordinator, metadata::offsets_topic).replicas) {
      if (raw(replica) != coordinator) follower = raw(replica);
    }
  }

  WireCluster cluster{3, {{"offsets.topic.num.partitions", "1"}, {"offsets.topic.replication.factor", "2"}}};
  int coordinator = 0, follower = 0;
};

TEST_CASE("the offsets topic is made on demand, and is not the clients' to change") {
  WireCluster cluster{1, {{"offsets.topic.num.partitions", "2"}}};
  Wire& wire = cluster.connect();
  CHECK(coordinator_of_g(wire) == 1);
  CHECK(wire.call(MetadataRequest{}, 0).topics.size() == 1);
  const MetadataRequest::Topic offsets{.name = "__consumer_offsets"};
  CHECK(wire.call(MetadataRequest{.topics = std::vector{offsets}}).topics.at(0).is_internal);
  CHECK(only(wire.call(produce_request(*offsets.name, batch_of("x")), by_name)).error ==
        ErrorCode::invalid_topic_exception);
  CHECK(wire.call(CreatePartitionsRequest{.topics = {{.name = *offsets.name, .count = 9}}}).results.at(0).error ==
        ErrorCode::invalid_request);
}

TEST_CASE("past its limit a broker takes no new group, and serves those that it has") {
  WireCluster cluster{1, {{"group.coordinator.max.groups", "1"}}};
  cluster.create("t");
  Wire& wire = cluster.connect();
  coordinator_of_g(wire);
  REQUIRE(commit_for_g(wire, 1) == ErrorCode::none);
  const OffsetCommitRequest other{.group_id = "h", .topics = {{.name = "t", .partitions = {{}}}}};
  CHECK(wire.call(other, 9).topics.at(0).partitions.at(0).error == ErrorCode::policy_violation);
  CHECK(cluster.host(1).logged("group.coordinator.max.groups of 1"));
  CHECK(commit_for_g(wire, 2) == ErrorCode::none);
}

TEST_CASE("a new coordinator answers only when it has loaded every acknowledged commit") {
  WireCluster cluster{3, {{"offsets.topic.num.partitions", "1"}}};
  cluster.create("t");
  const int first = coordinator_of_g(cluster.connect()), other = first % 3 + 1;
  Wire& wire = cluster.connect(first);
  for (int offset = 1; offset <= 200; ++offset) {  // Several turns of loading.
    REQUIRE(commit_for_g(wire, offset, std::string(4000, 'm')) == ErrorCode::none);
  }
  CHECK(commit_for_g(cluster.connect(other), 0) == ErrorCode::not_coordinator);

  cluster.crash(first);
  cluster.world.run_until([] { return false; }, 15s);
  const auto fetched =
      cluster.connect(coordinator_of_g(cluster.connect(other))).call(OffsetFetchRequest{.group_id = "g"}, 7);
  CHECK(fetched.topics.at(0).partitions.at(0).committed_offset == Offset{200});
}

TEST_CASE_METHOD(CoordinatorPair, "an offset commit is not confirmed while the coordinator's follower is cut off") {
  Wire& wire = cluster.connect(coordinator);
  cluster.world.cut_link(cluster.host(coordinator), cluster.host(follower));
  CHECK(commit_for_g(wire, 2) == ErrorCode::coordinator_not_available);
  REQUIRE(cluster.state_of(coordinator, metadata::offsets_topic).isr.size() == 2);
  cluster.world.heal_all_links();
  CHECK(commit_for_g(wire, 2) == ErrorCode::none);
}

TEST_CASE_METHOD(CoordinatorPair, "a new coordinator says that it is loading until it has the last commit") {
  Wire& before = cluster.connect(coordinator);
  for (int offset = 2; offset <= 200; ++offset) {  // Several turns of loading.
    REQUIRE(commit_for_g(before, offset, std::string(4000, 'm')) == ErrorCode::none);
  }
  // After a restart, the follower needs a worker to load its indexes before it can read its log.
  must(cluster.stop(follower));
  cluster.crash(follower);
  must(cluster.start(follower));
  cluster.await_ready(follower);
  REQUIRE(cluster.world.run_until([&] { return cluster.state_of(follower, metadata::offsets_topic).isr.size() == 2; }));
  REQUIRE(commit_for_g(before, 201) == ErrorCode::none);

  cluster.delay_searches(follower);
  cluster.crash(coordinator);
  REQUIRE(cluster.world.run_until([&] { return cluster.replica_of(follower, metadata::offsets_topic).leads(); }));
  Wire& wire = cluster.connect(follower);
  const auto fetch = [&] { return wire.call(OffsetFetchRequest{.group_id = "g"}, 7); };
  CHECK(commit_for_g(wire, 0) == ErrorCode::coordinator_load_in_progress);
  OffsetFetchResponse fetched = fetch();
  CHECK(fetched.error == ErrorCode::coordinator_load_in_progress);
  const Instant deadline = cluster.world.now() + 2min;
  while (fetched.error == ErrorCode::coordinator_load_in_progress && cluster.world.now() < deadline) fetched = fetch();
  REQUIRE(fetched.error == ErrorCode::none);
  CHECK(fetched.topics.at(0).partitions.at(0).committed_offset == Offset{201});
}

}  // namespace
}  // namespace klog::broker
