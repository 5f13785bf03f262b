#include "client/admin.h"

#include "client/topic_state.h"
#include "fake_cluster.h"
#include "support/test.h"

namespace klog::client {
namespace {

struct Administering {
  template <class T>
  Result<T> call(auto method, auto... arguments) {
    std::optional<Result<T>> outcome;
    const Instant start = cluster.world.now();
    (admin.*method)(arguments..., [&](Result<T> result) { outcome = std::move(result); });
    REQUIRE(!outcome);
    REQUIRE(cluster.world.run_until([&] { return outcome.has_value(); }));
    took = cluster.world.now() - start;
    return *outcome;
  }
  Result<TopicInfo> create() { return call<TopicInfo>(&Admin::create_topic, NewTopic{"orders", 3}); }

  FakeCluster cluster;
  Admin admin{cluster.client_host().runtime(), FakeCluster::settings()};
  Duration took{};
};

TEST_CASE_METHOD(Administering, "one live broker is enough, behind a silent one and a closed one") {
  cluster.host(1).pause();
  cluster.crash(2);
  CHECK(must(call<ClusterInfo>(&Admin::describe_cluster)).id == "fake");
  CHECK(took < 250ms);
}

TEST_CASE_METHOD(Administering, "a broker that refuses a new ApiVersions is asked in an older one") {
  cluster.newest_api_versions = 0;
  CHECK(must(call<ClusterInfo>(&Admin::describe_cluster)).brokers.size() == 3);
}

TEST_CASE_METHOD(Administering, "a request that the broker does not serve fails by name") {
  CHECK_THAT(call<QuorumInfo>(&Admin::describe_quorum).error().message(), Catch::Contains("DescribeQuorum"));
  CHECK(took < 20ms);
}

TEST_CASE_METHOD(Administering, "a closed cluster fails at once at first contact, and at the timeout later") {
  const bool had_contact = GENERATE(false, true);
  if (had_contact) must(create());
  for (const int node : {1, 2, 3}) cluster.crash(node);
  CHECK(code_of(call<ClusterInfo>(&Admin::describe_cluster)) == ErrorCode::cluster_unreachable);
  CHECK((had_contact ? took == 30s : took < 10ms));
}

TEST_CASE_METHOD(Administering, "creating a topic ends when all brokers know it") {
  cluster.stale_views[NodeId{3}] = {};
  cluster.world.after(300ms, [&] { cluster.stale_views.clear(); });
  CHECK(must(create()).partitions.size() == 3);
  CHECK(took >= 300ms);
  CHECK(took < 500ms);
  CHECK(code_of(create()) == ErrorCode::topic_already_exists);
}

TEST_CASE_METHOD(Administering, "creating a topic waits for its leaders to serve") {
  cluster.crash(3);
  cluster.world.after(2s, [&] { cluster.partition("orders", 2).elect(1); });
  CHECK(must(create()).partitions.at(2).leader == NodeId{1});
}

TEST_CASE_METHOD(Administering, "a topic whose creation went unanswered does not 'already exist'") {
  cluster.answers_to_lose = 1;
  must(create());
  CHECK(cluster.requests["CreateTopics"] == 2);
}

TEST_CASE_METHOD(Administering, "describing a topic does not create it") {
  CHECK(code_of(call<TopicInfo>(&Admin::describe_topic, std::string{"orders"})) ==
        ErrorCode::unknown_topic_or_partition);
  cluster.world.run_for(1s);
  CHECK(cluster.topics.empty());
}

TEST_CASE_METHOD(Administering, "offsets come in the order asked, with several for one partition") {
  cluster.add_topic("orders", 2).append(batch_of(numbers(0, 7)));
  const TopicPartition first{"orders", PartitionId{0}}, second{"orders", PartitionId{1}};
  const std::vector<OffsetQuery> queries{
      {first, Latest{}}, {second, Latest{}}, {first, Earliest{}}, {first, Timestamp{1000}}, {first, Timestamp{1001}}};
  using Offsets = std::vector<std::optional<Offset>>;
  CHECK(must(call<Offsets>(&Admin::list_offsets, queries)) == Offsets{Offset{7}, Offset{0}, Offset{0}, Offset{0}, {}});
}

TEST_CASE("what is known of a topic never goes back, but for a new topic of the same name") {
  TopicState topic{"orders"};
  std::set<NodeId> deposed;
  const auto hear = [&](std::uint64_t id, int leader, int epoch) {
    topic.merge({.name = "orders", .topic_id = {id, id}, .partitions = {{{}, {}, NodeId{leader}, Epoch{epoch}}}},
                deposed);
    return topic.partition({})->leader;
  };
  CHECK(hear(7, 1, 4) == NodeId{1});
  CHECK(hear(7, 2, 5) == NodeId{2});
  CHECK(hear(7, 1, 4) == NodeId{2});
  CHECK(deposed == std::set{NodeId{1}});

  CHECK(hear(8, 3, 0) == NodeId{2});  // One broker's word is not enough.
  CHECK(hear(8, 3, 0) == NodeId{3});
  CHECK(hear(7, 2, 5) == NodeId{3});
  CHECK(topic.generation() == 1);
}

}  // namespace
}  // namespace klog::client
