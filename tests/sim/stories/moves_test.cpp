// Replicas move between brokers.
#include "sim/stories/story.h"

namespace klog::sim {
namespace {

// The partition starts on a and b alone.
struct MoveStory : Story {
  explicit MoveStory(config::Properties settings = {}, config::Properties topic = {})
      : Story{std::move(settings), std::move(topic)} {
    REQUIRE(move_to({{a.id(), b.id()}}) == ErrorCode::none);
    await_replicas({a.id(), b.id()});
    until([this] { return !has_directory(c); });
    await_leader();
  }

  ErrorCode call(auto start) {
    std::optional<ErrorCode> code;
    start([&](const Status& status) { code = code_of(status); });
    until([&] { return code.has_value(); });
    return *code;
  }
  ErrorCode move_to(const std::optional<metadata::Nodes>& target) {
    return call([&](auto done) { admin.move_replicas({{partition().name(), target}}, done); });
  }
  ErrorCode unregister(const Node& node) {
    return call([&](auto done) { cluster.admin().unregister_broker(node.id(), done); });
  }
  void await_replicas(const metadata::Nodes& wanted) {
    until([&] { return !state().is_moving() && state().replicas == wanted; });
  }
  static bool has_directory(const Node& node) { return node.host().files().find("/data/orders-0") != nullptr; }

  // It talks to b alone, whose link with the controller no story cuts.
  client::Admin admin{cluster.world().host("client").runtime(), {.bootstrap = {cluster.client_address(b.id())}}};
};

}  // namespace

TEST_CASE_METHOD(MoveStory, "a move keeps the old replica until the new one is in sync, through a crash of any node") {
  produce("one");
  cut(a, c);
  REQUIRE(move_to({{c.id(), b.id()}}) == ErrorCode::none);
  produce("two");
  wait(10s);
  CHECK(state().replicas == metadata::Nodes{c.id(), b.id(), a.id()});

  Node& victim = cluster.node(NodeId{GENERATE(1, 2, 3, 4)});
  victim.crash();
  settle();
  await_replicas({c.id(), b.id()});
  CHECK(stored(c) == Records{"one", "two"});
  until([this] { return !has_directory(a); });
}

TEST_CASE_METHOD(MoveStory, "a move of an idle partition ends though the new replica hears of it before the leader") {
  cut(a, controller);
  REQUIRE(move_to({{a.id(), c.id()}}) == ErrorCode::none);
  wait(100ms);
  heal(a, controller);
  await_replicas({a.id(), c.id()});
}

TEST_CASE_METHOD(MoveStory, "a cancelled move leaves the replicas as they were, and nothing on the new broker") {
  produce("one");
  CHECK(move_to(std::nullopt) == ErrorCode::no_reassignment_in_progress);
  cut(a, c);
  REQUIRE(move_to({{c.id(), b.id()}}) == ErrorCode::none);
  until([this] { return has_directory(c); });
  REQUIRE(move_to(std::nullopt) == ErrorCode::none);
  await_replicas({a.id(), b.id()});
  until([this] { return !has_directory(c); });
  CHECK(produce("two") == Offset{1});
}

TEST_CASE_METHOD(MoveStory, "a move to nowhere, to a stranger or to one broker twice is refused") {
  CHECK(move_to(metadata::Nodes{}) == ErrorCode::invalid_replica_assignment);
  CHECK(move_to({{a.id(), NodeId{9}}}) == ErrorCode::invalid_replica_assignment);
  CHECK(move_to({{c.id(), c.id()}}) == ErrorCode::invalid_replica_assignment);
  CHECK(state().replicas == metadata::Nodes{a.id(), b.id()});
}

TEST_CASE("a broker that missed being dropped does not bring its old compacted log back") {
  MoveStory story{{}, {{"cleanup.policy", "compact"}, {"min.insync.replicas", "1"}}};
  Node &a = story.a, &b = story.b;
  story.until([&] { return a.replica(story.partition().key()) != nullptr; });
  const auto old_directory = a.host().files().find("/data/orders-0");
  a.crash();
  REQUIRE(story.move_to({{b.id()}}) == ErrorCode::none);
  story.await_replicas({b.id()});
  REQUIRE(story.move_to({{b.id(), a.id()}}) == ErrorCode::none);
  story.settle();
  CHECK(a.host().files().find("/data/orders-0") != old_directory);
}

TEST_CASE("a throttle binds a new replica, and not those in sync") {
  MoveStory story{{{"leader.replication.throttled.rate", "100000"}, {"replica.fetch.max.bytes", "20000"}},
                  {{"leader.replication.throttled.replicas", "*"}}};
  const auto elapsed = [&story](Instant since) { return story.cluster.world().now() - since; };
  const Instant began = story.cluster.world().now();
  for (int i = 0; i < 100; ++i) story.produce(std::string(10'000, 'x'));
  CHECK(elapsed(began) < 2s);

  const Instant moved = story.cluster.world().now();
  REQUIRE(story.move_to({{story.a.id(), story.c.id()}}) == ErrorCode::none);
  story.await_replicas({story.a.id(), story.c.id()});
  CHECK(elapsed(moved) > 8s);
  CHECK(elapsed(moved) < 12s);
}

TEST_CASE_METHOD(MoveStory, "a broker is unregistered only when it is stopped and has no replicas") {
  CHECK(unregister(c) == ErrorCode::invalid_request);
  b.crash();
  c.crash();
  await_isr({&a});
  until([this] { return controller.broker()->image().broker(c.id())->fenced; });
  CHECK(unregister(b) == ErrorCode::invalid_request);
  CHECK(unregister(c) == ErrorCode::none);
  CHECK(controller.broker()->image().broker(c.id()) == nullptr);

  settle();
  CHECK_FALSE(controller.broker()->image().broker(c.id())->fenced);
}

}  // namespace klog::sim
