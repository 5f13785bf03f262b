// Unclean restarts and power cuts.
#include "sim/stories/story.h"

namespace klog::sim {

TEST_CASE_METHOD(Story, "a replica that restarts uncleanly is out of the ISR until it has caught up") {
  produce("paid");
  cut(a, c);
  c.cut_power(Loss::everything);
  c.start();
  until([&] { return c.is_ready(); });
  CHECK_FALSE(metadata::contains(state().isr, c.id()));

  heal(a, c);
  await_isr({&a, &b, &c});
  CHECK(stored(c) == Records{"paid"});
}

TEST_CASE_METHOD(Story, "the last replica in sync does not lead again after a power cut, while another may have more") {
  produce("paid");
  c.stop();
  await_isr({&a, &b});
  b.stop();
  await_isr({&a});
  a.cut_power(Loss::everything);
  a.start();
  until([&] { return a.is_ready(); });
  wait(30s);
  CHECK_FALSE(state().leader);

  b.start();
  CHECK(await_leader().id() == b.id());
  settle();
  CHECK(stored(a) == Records{"paid"});
}

TEST_CASE_METHOD(Story, "a replica whose partition went missing during a clean stop does not lead with an empty log") {
  produce("paid");
  c.stop();
  await_isr({&a, &b});
  b.stop();
  await_isr({&a});
  const std::string directory = fmt::format("{}/{}", a.broker()->config().data_directory, log(a).name());
  a.stop();
  until([&] { return !a.is_up() && !b.is_up(); });
  must(a.host().runtime().disk.remove(directory));
  a.start();
  until([&] { return a.is_ready(); });
  wait(30s);
  CHECK_FALSE(state().leader);

  settle();
  CHECK(stored(a) == Records{"paid"});
}

TEST_CASE_METHOD(Story, "when no replica stopped cleanly, the longest log of the last known ones leads") {
  c.crash();
  await_isr({&a, &b});
  produce("paid");
  b.crash();
  a.cut_power(Loss::everything);
  a.start();
  c.start();
  wait(30s);
  CHECK_FALSE(state().leader);

  b.start();
  CHECK(await_leader().id() == b.id());
  settle();
  CHECK(stored(a) == Records{"paid"});
  CHECK(stored(c) == Records{"paid"});
}

TEST_CASE_METHOD(Story, "a clean stop is proof for one start only") {
  produce("before");
  c.stop();
  until([&] { return !c.is_up(); });
  c.start();
  await_isr({&a, &b, &c});
  produce("after");
  a.stop();
  await_isr({&b, &c});
  b.stop();
  await_isr({&c});
  c.cut_power(Loss::everything);
  c.start();
  wait(30s);
  CHECK_FALSE(state().leader);
  settle();
  CHECK(stored(c) == Records{"before", "after"});
}

TEST_CASE("a power cut of the whole cluster") {
  const bool synced = GENERATE(true, false);
  Story story{synced ? config::Properties{{"log.flush.interval.messages", "1"}} : config::Properties{}};
  story.breaks_the_promise = !synced;
  story.produce("paid");
  for (Node& node : story.cluster.nodes()) node.cut_power(Loss::everything);
  for (Node& node : story.cluster.nodes()) node.start();

  if (synced) {
    story.settle();
    for (const Node* replica : {&story.a, &story.b, &story.c}) CHECK(story.stored(*replica) == Records{"paid"});
  } else {
    // The record is lost, as documented, and the simulator's invariants must see that.
    story.wait(30s);
    REQUIRE_FALSE(story.cluster.verdict());
    CHECK_THAT(story.cluster.verdict().error().cause, Catch::Contains("offset 0, but 1 was committed"));
  }
}

TEST_CASE("a failed sync stops the broker, which comes back as unclean") {
  Story story{{{"log.flush.interval.messages", "1"}}};
  story.produce("one");
  story.a.host().files().fail_syncs("orders-0");
  CHECK(story.outcome(story.send(story.a, "two")) != ErrorCode::none);
  story.until([&] { return !story.a.is_up(); });
  CHECK_FALSE(story.a.host().files().exists("/data/clean-stop"));

  story.a.host().files().repair();
  story.produce("three");
  story.settle();
  CHECK(story.stored(story.a) == story.stored(story.b));
  CHECK(story.stored(story.a).back() == "three");
}

TEST_CASE_METHOD(Story, "a broker that slept through a topic's deletion and rebirth keeps none of the old records") {
  produce("old");
  c.crash();
  cluster.partitions().clear();
  bool deleted = false;
  cluster.admin().delete_topic("orders", [&](const Status& status) { deleted = status.has_value(); });
  until([&] { return deleted; });
  bool created = false;
  cluster.admin().create_topic({.name = "orders", .partitions = 1, .replicas = 2},
                               [&](const auto& topic) { created = topic.has_value(); });
  until([&] { return created; });

  REQUIRE(stored(c) == Records{"old"});
  c.start();
  until([&] { return c.is_ready(); });
  CHECK_FALSE(c.host().files().exists("/data/orders-0"));
}

TEST_CASE("a broker whose metadata is put back to an old copy keeps the files of a topic that was made later") {
  constexpr const char* journal = "/data/metadata/journal";
  // The old copy must hold a snapshot, since a node replays no entry until it hears that it is committed.
  Story story{{{"metadata.log.max.record.bytes.between.snapshots", "1"}}};
  Node& c = story.c;
  FileSystem& files = c.host().files();
  const std::string old_copy = files.read(journal);
  must(story.cluster.create_topic({.name = "late", .partitions = 1, .replicas = 3}));
  const std::shared_ptr<Inode> directory = files.find("/data/late-0");
  REQUIRE(directory);

  c.crash();
  files.write(journal, old_copy);
  story.cut(c, story.controller);
  c.start();
  story.until([&] { return c.is_up() && c.broker()->image().topic("orders") != nullptr; });
  CHECK_FALSE(story.cluster.run_until([&] { return !files.exists("/data/late-0"); }));
  REQUIRE(c.broker()->image().topic("late") == nullptr);

  story.settle();
  CHECK(files.find("/data/late-0") == directory);  // The same one, not one that was made anew.
}

}  // namespace klog::sim
