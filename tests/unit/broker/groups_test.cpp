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

}  // namespace
}  // namespace klog::broker
