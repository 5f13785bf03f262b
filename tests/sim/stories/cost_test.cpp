// What is done for speed: that it is safe, and that work follows activity.
#include "sim/stories/story.h"

namespace klog::sim {

TEST_CASE_METHOD(Story, "a follower refuses a large batch that was overwritten after sendfile took it") {
  produce("first");
  a.crash();
  REQUIRE(&await_leader() == &b);
  settle();

  const std::string doomed(100'000, 'd'), successor(100'000, 's');
  cluster.world().cut_one_way(b.host(), a.host());
  cluster.world().cut_one_way(b.host(), c.host());
  cut(c, controller);
  REQUIRE(outcome(send(b, doomed, client::Acks::leader)) == ErrorCode::none);
  cluster.admin().elect_leaders(client::Election::preferred, std::nullopt, [](const auto&) {});
  until([&] { return state().leader == a.id(); });
  produce(successor, client::Acks::leader);
  heal(a, b);
  until([&] { return stored(b) == Records{"first", successor}; });

  heal(b, c);
  until([&] { return c.host().logged("was replaced while it was on its way"); });
  CHECK(stored(c) == Records{"first"});
  settle();
  CHECK((stored(c) == Records{"first", successor}));
}

TEST_CASE_METHOD(Story, "a backlog that is slow to read holds up no producer") {
  produce("old");
  for (int later = 0; later < 40; ++later) produce("newer");
  wait(5min);

  a.host().set_worker_delay(10s);
  const Answer& backlog = fetch(a, Offset{0});
  wait(10ms);
  produce("live");
  CHECK_FALSE(backlog.error);
  CHECK(outcome(backlog) == ErrorCode::none);
}

TEST_CASE_METHOD(Story, "an idle cluster does no more with a hundred times the partitions") {
  const auto idle_events_after_creating = [this](std::string topic, std::int32_t partitions) {
    std::optional<bool> created;
    cluster.admin().create_topic({.name = std::move(topic), .partitions = partitions, .replicas = 3},
                                 [&](const auto& outcome) { created = outcome.has_value(); });
    until([&] { return created.has_value(); });
    REQUIRE(*created);
    wait(2min);
    const std::uint64_t before = cluster.world().event_count();
    wait(1min);
    return cluster.world().event_count() - before;
  };
  const std::uint64_t with_few = idle_events_after_creating("few", 3);  // Enough for every broker to lead.
  CHECK(idle_events_after_creating("many", 396) <= with_few * 21 / 20);
}

TEST_CASE("a log that rests while it is far from its retention still expires on time") {
  Story story{{{"log.retention.check.interval.ms", "1000"}}, {{"retention.ms", "1234000"}}};
  story.produce("old");
  story.wait(1232s);
  CHECK(story.log(story.a).start_offset() == Offset{0});
  story.wait(4s);
  CHECK(story.log(story.a).start_offset() == Offset{1});
}

}  // namespace klog::sim
