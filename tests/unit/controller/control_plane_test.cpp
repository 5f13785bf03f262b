#include "unit/controller/planes.h"

namespace klog::controller {
namespace {

std::uint64_t any_seed() { return GENERATE(range<std::uint64_t>(1, 9)); }

CreateTopics topic_named(std::string name) { return {.topics = {{.name = std::move(name)}}}; }

}  // namespace

TEST_CASE("a fresh cluster serves within 100 ms") {
  const int size = GENERATE(1, 3);
  Planes cluster{{.voters = size, .brokers = size == 1 ? std::set{1} : std::set{1, 2, 3}, .seed = any_seed()}};
  cluster.await([&] { return cluster.plane(1).in_touch(); });
  CHECK(cluster.world.elapsed() < 100ms);
  CHECK(cluster.plane(1).cluster_id());
  CHECK(cluster.plane(1).cluster_id() == cluster.plane(size).cluster_id());
  CHECK(cluster.plane(1).image().broker(NodeId{size})->endpoints.at(0).address == cluster.host(size).address(9092));
}

TEST_CASE("a node may be only a controller or only a broker") {
  Planes cluster{{.voters = 1, .brokers = {2, 3}}};
  CHECK_FALSE(cluster.plane(1).current());
  CHECK(cluster.plane(1).image().brokers().size() == 2);
  CHECK(cluster.plane(1).image().broker(NodeId{2})->peer_address.port == cluster.node(2).server->address().port);

  const auto quorum = must(cluster.call(2, DescribeQuorum{}));
  CHECK(quorum.leader == NodeId{1});
  CHECK(quorum.voters.at(0).end_offset >= quorum.high_watermark);
  CHECK(quorum.observers.size() == 2);

  cluster.crash(3);
  CHECK(cluster.await([&] { return cluster.fenced(2, 3); }) < 50ms);
  cluster.start(3);
  CHECK(cluster.await([&] { return cluster.all_serve(); }) < 100ms);
}

TEST_CASE("a call completes once the caller's own image shows its result") {
  Planes cluster{{.voters = 1, .brokers = {2}, .seed = any_seed()}};
  cluster.world.slow_link(cluster.host(1), cluster.host(2), 50ms);
  const TopicId id = must(cluster.call(2, topic_named("orders"))).topics.at(0).id;
  CHECK(cluster.plane(2).image().topic(id));
  CHECK(cluster.node(2).changes.back().topics == std::set{id});
  CHECK_FALSE(cluster.node(2).changes.back().everything);
}

TEST_CASE("a request that names too many topics is refused where it is made") {
  Planes cluster{{.voters = 1, .brokers = {1}}};
  DeleteTopics request;
  request.topics.resize(max_request_topics + 1);
  CHECK(code_of(cluster.call(1, request)) == ErrorCode::invalid_request);
}

TEST_CASE("a crashed broker's partitions move within tens of milliseconds, even if it was the controller") {
  const bool was_controller = GENERATE(false, true);
  Planes cluster{{.seed = any_seed()}};
  const int victim = was_controller ? cluster.controller() : cluster.bystander();
  const int heir = victim % 3 + 1;
  cluster.create_orders(nodes({victim, heir}));
  cluster.crash(victim);
  CHECK(cluster.await([&] { return cluster.orders(heir).leader == NodeId{heir}; }) < 80ms);
  CHECK(cluster.fenced(heir, victim));
}

TEST_CASE("a new controller finds a broker that crashed while there was none") {
  Planes cluster{{.brokers = {4, 5}, .seed = any_seed()}};
  cluster.crash(cluster.controller());
  cluster.crash(5);
  CHECK(cluster.await([&] { return cluster.fenced(4, 5); }) < 80ms);
  CHECK_FALSE(cluster.fenced(4, 4));
}

TEST_CASE("a silent broker is fenced after the session timeout, and serves again when it is heard") {
  Planes cluster{{.seed = any_seed()}};
  const int controller = cluster.controller(), silent = cluster.bystander();
  const auto epoch = cluster.plane(silent).broker_epoch();
  cluster.world.run_for(3s);
  cluster.world.isolate(cluster.host(silent));
  const Duration took = cluster.await([&] { return cluster.fenced(controller, silent); });
  CHECK(took > 7s);
  CHECK(took < 9100ms);
  CHECK_FALSE(cluster.plane(silent).in_touch());

  cluster.world.heal_all_links();
  CHECK(cluster.await([&] { return cluster.all_serve() && cluster.plane(silent).in_touch(); }) < 1s);
  CHECK(cluster.plane(silent).broker_epoch() == epoch);
}

TEST_CASE("nobody is fenced for what is not a broker's fault") {
  Planes cluster{{.brokers = {4, 5}, .seed = any_seed()}};
  cluster.create_orders(nodes({4, 5}));
  SECTION("a broken connection") {
    cluster.world.reset_connections(cluster.host(4), cluster.host(cluster.controller()));
  }
  SECTION("a controller that loses power") { cluster.cut_power(cluster.controller()); }
  SECTION("a suspended laptop") {
    for (int id = 1; id <= 5; ++id) cluster.host(id).pause();
    cluster.world.run_for(1h);
    for (int id = 1; id <= 5; ++id) cluster.host(id).resume();
  }
  cluster.world.run_for(30s);
  CHECK(cluster.orders(4).epoch == PartitionEpoch{0});
  CHECK(cluster.plane(4).in_touch());
}

TEST_CASE("a broker that comes back after a power cut need not wait for its old session") {
  Planes cluster{{.voters = 1, .brokers = {1, 2}, .seed = any_seed()}};
  cluster.cut_power(2);
  cluster.start(2);
  CHECK_FALSE(cluster.plane(2).current());
  CHECK(cluster.await([&] { return cluster.all_serve(); }) < 500ms);
  CHECK(cluster.plane(2).broker_epoch() == BrokerEpoch{2});
}

TEST_CASE("a second process with a live broker's id is refused") {
  Planes cluster{{.voters = 1, .brokers = {2}}};
  cluster.start_as(9, 2);
  cluster.await([&] { return cluster.node(9).fatal.has_value(); });
  CHECK(cluster.node(9).fatal->code == ErrorCode::duplicate_broker_registration);
  CHECK_FALSE(cluster.node(2).fatal);
  CHECK(cluster.plane(1).image().broker(NodeId{2})->epoch == BrokerEpoch{1});
}

TEST_CASE("another machine takes over a silent broker's id, and the old process stops when it finds out") {
  Planes cluster{{.voters = 1, .brokers = {2}}};
  cluster.host(2).pause();
  cluster.start_as(9, 2);
  CHECK(cluster.await([&] { return cluster.plane(9).current(); }) > 7s);
  cluster.host(2).resume();
  cluster.await([&] { return cluster.node(2).fatal.has_value(); });
  CHECK(cluster.node(2).fatal->code == ErrorCode::duplicate_broker_registration);
  CHECK_FALSE(cluster.node(9).fatal);
}

TEST_CASE("calls succeed once, whenever the controller dies") {
  for (Duration delay = 0ms; delay < 6ms; delay += 250us) {
    CAPTURE(delay.count());
    Planes cluster{{.seed = static_cast<std::uint64_t>(delay.count())}};
    const int asker = cluster.bystander();
    must(cluster.call(asker, CreateTopics{.topics = {{.name = "grown"}, {.name = "deleted"}}}));

    std::vector<ErrorCode> codes;
    const auto note = [&](Result<TopicsResponse> response) { codes.push_back(code_in(response.value().topics.at(0))); };
    cluster.plane(asker).call(topic_named("created"), 30s, note);
    cluster.plane(asker).call(CreatePartitions{.topics = {{"grown", 2}}}, 30s, note);
    cluster.plane(asker).call(DeleteTopics{.topics = {{.id = cluster.plane(asker).image().topic("deleted")->id}}}, 30s,
                              note);
    cluster.world.run_for(delay);
    cluster.crash(cluster.controller());

    cluster.await([&] { return codes.size() == 3; });
    CHECK(codes == std::vector(3, ErrorCode::none));
    CHECK(cluster.plane(asker).image().partition_count() == 3);
  }
}

TEST_CASE("a controller that is cut off answers nothing, and forgets what it had not committed") {
  Planes cluster{{.seed = any_seed()}};
  const int old = cluster.controller(), other = cluster.bystander();
  cluster.world.isolate(cluster.host(old));
  cluster.plane(old).call(topic_named("ghost"), 1s, [](const auto&) {});
  // Even a refusal would give away a topic that may never exist.
  CHECK(code_of(cluster.call(old, topic_named("ghost"), 1s)) == ErrorCode::request_timed_out);
  const auto ids = must(cluster.call(other, AllocateProducerIds{}));

  cluster.world.heal_all_links();
  CHECK(must(cluster.call(old, AllocateProducerIds{})).first > ids.first);
  CHECK_FALSE(cluster.plane(old).image().topic("ghost"));
}

TEST_CASE("a clean stop hands over partitions and the quorum before it ends") {
  const bool is_controller = GENERATE(false, true);
  Planes cluster{{.seed = any_seed()}};
  const int leaving = is_controller ? cluster.controller() : cluster.bystander();
  const int heir = leaving % 3 + 1;
  cluster.create_orders(nodes({leaving, heir}));

  cluster.plane(leaving).stop([&] { cluster.node(leaving).stopped = true; });
  CHECK(cluster.await([&] { return cluster.node(leaving).stopped; }) < 50ms);
  CHECK(cluster.orders(leaving).leader == NodeId{heir});
  CHECK(cluster.fenced(leaving, leaving));
  CHECK(cluster.plane(leaving).active_controller() != NodeId{leaving});
}

TEST_CASE("a whole cluster stops quickly, and starts again without comparing logs") {
  Planes cluster{{.seed = any_seed()}};
  cluster.create_orders(nodes({1, 2, 3}), {{"min.insync.replicas", "2"}});
  const Instant start = cluster.world.now();
  SECTION("at once") { cluster.stop({1, 2, 3}); }
  SECTION("one by one") {
    for (const int id : {1, 2, 3}) cluster.stop({id});
  }
  CHECK(cluster.world.now() - start < 600ms);

  for (const int id : {1, 2, 3}) cluster.start(id);
  CHECK(cluster.await([&] { return cluster.all_serve() && cluster.orders(1).leader; }) < 200ms);
  CHECK(cluster.orders(1).last_known.empty());
}

TEST_CASE("a stop does not wait long for a quorum that is gone") {
  const bool is_controller = GENERATE(false, true);
  Planes cluster{{.seed = any_seed()}};
  const int last = is_controller ? cluster.controller() : cluster.bystander();
  for (const int id : {1, 2, 3}) {
    if (id != last) cluster.crash(id);
  }
  const Instant start = cluster.world.now();
  cluster.stop({last});
  CHECK(cluster.world.now() - start < 600ms);
}

TEST_CASE("a lone node leads again after a crash") {
  Planes cluster{{.voters = 1, .brokers = {1}}};
  cluster.create_orders(nodes({1}));
  cluster.crash(1);
  cluster.start(1);
  cluster.await([&] { return cluster.plane(1).current(); });
  CHECK(cluster.node(1).changes.back().everything);
  CHECK(cluster.await([&] { return cluster.orders(1).leader.has_value(); }) < 50ms);
  CHECK(cluster.orders(1).leader_epoch > Epoch{0});
}

TEST_CASE("after every broker loses power, the longest log leads, whichever controller hears of it") {
  Planes cluster{{.brokers = {4, 5, 6}, .seed = any_seed()}};
  cluster.create_orders(nodes({4, 5, 6}), {{"min.insync.replicas", "3"}});
  cluster.log_ends = {{4, {Epoch{0}, Offset{10}}}, {5, {Epoch{0}, Offset{30}}}, {6, {Epoch{0}, Offset{20}}}};
  for (const int id : {4, 5, 6}) cluster.cut_power(id);
  cluster.start(4);
  cluster.start(5);
  cluster.world.run_for(20s);
  CHECK(summary(cluster.orders(4)) == "no leader, eligible [6], last known [4, 5]");

  cluster.crash(cluster.controller());
  cluster.start(6);
  cluster.await([&] { return cluster.orders(4).leader.has_value(); });
  CHECK(summary(cluster.orders(4)) == "leader 5, isr [5], last known [4, 6]");
}

TEST_CASE("the preferred leader comes back after the check interval, unless that is switched off") {
  const bool enabled = GENERATE(true, false);
  Planes cluster{{.settings = {{"auto.leader.rebalance.enable", enabled ? "true" : "false"},
                               {"leader.imbalance.check.interval.seconds", "5"}}}};
  cluster.create_orders(nodes({1, 2}));
  cluster.stop({1});
  cluster.start(1);
  cluster.await([&] { return cluster.all_serve(); });
  cluster.set_isr(nodes({1, 2}));
  cluster.world.run_for(4s);
  CHECK(cluster.orders(1).leader == NodeId{2});
  cluster.world.run_for(2s);
  CHECK(cluster.orders(1).leader == NodeId{enabled ? 1 : 2});
}

TEST_CASE("a node that was away, and a cluster that restarts, get their metadata from a snapshot") {
  Planes cluster{{.settings = {{"metadata.log.max.record.bytes.between.snapshots", "1024"}}}};
  const int away = cluster.bystander(), asker = cluster.controller();
  cluster.crash(away);
  for (int count = 0; count < 100; ++count) must(cluster.call(asker, topic_named(fmt::format("t{}", count))));
  const auto ids = must(cluster.call(asker, AllocateProducerIds{}));

  cluster.start(away);
  cluster.await([&] { return cluster.all_serve(); });
  CHECK(cluster.plane(away).image() == cluster.plane(asker).image());
  CHECK(std::ranges::count(cluster.node(away).changes, true, &metadata::Changes::everything) >= 2);

  for (const int id : {1, 2, 3}) cluster.cut_power(id);
  for (const int id : {1, 2, 3}) cluster.start(id);
  CHECK(must(cluster.call(away, AllocateProducerIds{})).first > ids.first);
  CHECK(cluster.plane(away).image().topics().size() == 100);
}

TEST_CASE("whatever fails, every topic that was acknowledged exists, and all brokers serve once it is over") {
  Planes cluster{{.brokers = {1, 2, 3, 4},
                  .settings = {{"metadata.log.max.record.bytes.between.snapshots", "2048"}},
                  .seed = GENERATE(range<std::uint64_t>(1, 21))}};
  Random& random = cluster.world.random();
  std::vector<TopicId> acknowledged;
  for (int step = 0; step < 60; ++step) {
    const int id = static_cast<int>(random.between(1, 4));
    sim::Host& other = cluster.host(id % 4 + 1);
    if (!cluster.running(id)) {
      cluster.start(id);
      continue;
    }
    REQUIRE_FALSE(cluster.node(id).fatal);
    const CreateTopics request{.topics = {{.name = fmt::format("t{}", step), .replication_factor = 3}}};
    cluster.plane(id).call(request, 5s, [&](const Result<TopicsResponse>& response) {
      if (!response) return;
      CHECK(code_in(response->topics.at(0)) != ErrorCode::topic_already_exists);
      if (!response->topics[0].error) acknowledged.push_back(response->topics[0].id);
    });
    cluster.world.run_for(cluster.world.between(0ms, random.one_in(4) ? 6s : 10ms));
    const auto fault = random.below(14);
    if (fault == 0) cluster.crash(id);
    if (fault == 1) cluster.cut_power(id);
    if (fault == 2) cluster.stop({id});
    if (fault == 3) cluster.world.cut_link(cluster.host(id), other);
    if (fault == 4) cluster.world.slow_link(cluster.host(id), other, 200ms);
    if (fault == 5) cluster.world.reset_connections(cluster.host(id), other);
    if (fault >= 12) cluster.world.heal_all_links();
  }
  cluster.world.heal_all_links();
  for (int id = 1; id <= 4; ++id) {
    if (!cluster.running(id)) cluster.start(id);
  }
  cluster.world.run_for(15s);

  CHECK(cluster.all_serve());
  CHECK_FALSE(acknowledged.empty());
  const metadata::Image& image = cluster.plane(4).image();
  for (int id = 1; id <= 3; ++id) CHECK(cluster.plane(id).image() == image);
  CHECK(std::ranges::all_of(acknowledged, [&](TopicId id) { return image.topic(id); }));
  CHECK(std::ranges::all_of(image.topics(), [](auto& each) { return each.second.partitions[0].leader.has_value(); }));
}

}  // namespace klog::controller
