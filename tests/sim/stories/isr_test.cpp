// The ISR, the high watermark, and truncation.
#include "sim/stories/story.h"

namespace klog::sim {

using client::Acks;

TEST_CASE_METHOD(Story, "an acknowledged record survives the loss of its leader") {
  produce("paid");
  a.cut_power(Loss::everything);
  CHECK(stored(await_leader()) == Records{"paid"});
  settle();
  CHECK(stored(a) == Records{"paid"});
}

TEST_CASE_METHOD(Story, "a crashed leader is replaced within a tenth of a second") {
  const Instant crashed = cluster.world().now();
  a.crash();
  produce("next");
  CHECK(cluster.world().now() - crashed < 100ms);
}

TEST_CASE_METHOD(Story, "below min.insync.replicas the high watermark stands still, whatever the acks") {
  produce("safe");
  b.crash();
  c.crash();
  await_isr({&a});
  CHECK(outcome(send(a, "refused")) == ErrorCode::not_enough_replicas);
  produce("hasty", Acks::leader);
  wait(30s);
  CHECK(log(a).high_watermark() == Offset{1});

  b.start();
  until([&] { return log(a).high_watermark() == Offset{2}; });
  CHECK(stored(b) == Records{"safe", "hasty"});
}

TEST_CASE_METHOD(Story,
                 "a follower that lags leaves the ISR, which frees the producer, and returns with every record") {
  cut(a, c);
  const Answer& waiting = send(a, "one");
  wait(3s);
  CHECK_FALSE(waiting.error);
  CHECK(outcome(waiting) == ErrorCode::none);
  CHECK_FALSE(metadata::contains(state().isr, c.id()));

  produce("two");
  heal(a, c);
  await_isr({&a, &b, &c});
  CHECK(stored(c) == Records{"one", "two"});
}

TEST_CASE("a leader that has been succeeded unawares does not say that no record is as late as some time") {
  Story story;
  Node& a = story.a;
  story.produce("early");
  story.wait(1s);
  const Timestamp later = a.host().wall_time();
  CHECK(story.outcome(story.ask_offset_at(a, later)) == ErrorCode::none);

  for (Node* other : {&story.b, &story.c, &story.controller}) story.cut(a, *other);
  CHECK(story.outcome(story.ask_offset_at(a, later)) == ErrorCode::not_leader_or_follower);
}

TEST_CASE_METHOD(Story, "a follower of an idle partition stays in sync without a word") {
  produce("only");
  const PartitionEpoch before = state().epoch;
  wait(5min);
  CHECK(state().epoch == before);
}

TEST_CASE("an ISR change that is in flight") {
  Story story{{{"broker.session.timeout.ms", "600000"}}};
  Node &a = story.a, &b = story.b, &c = story.c;
  story.cut(a, c);

  SECTION("does not let the leader commit without the follower that it wants to drop") {
    story.cut(a, story.controller);
  }
  SECTION("does not let the leader commit without the follower that it wants to add, even after a timeout") {
    story.produce("first");
    story.await_isr({&a, &b});
    story.cluster.world().cut_one_way(story.controller.host(), a.host());
    story.heal(a, c);
    story.until([&] { return metadata::contains(story.state().isr, c.id()); });
    story.cut(a, c);
  }
  const Answer& waiting = story.send(a, "needs c");
  story.wait(40s);
  CHECK_FALSE(waiting.error);
  story.heal(a, story.controller);
  CHECK(story.outcome(waiting) == ErrorCode::none);
}

TEST_CASE_METHOD(Story, "a producer that waits is told when the ISR becomes too small") {
  cut(a, b);
  cut(a, c);
  CHECK(outcome(send(a, "unsure")) == ErrorCode::not_enough_replicas_after_append);
  CHECK(log(a).high_watermark() == Offset{0});
}

TEST_CASE_METHOD(Story, "a deposed leader fails its waiting producers, and drops what it could not commit") {
  produce("kept");
  for (const Node* other : {&b, &c, &controller}) cut(a, *other);
  const Answer& waiting = send(a, "doomed");
  until([&] { return state().leader != a.id(); });
  CHECK(produce("rival") == Offset{1});
  CHECK(stored(a) == Records{"kept", "doomed"});

  settle();
  CHECK(outcome(waiting) == ErrorCode::not_leader_or_follower);
  CHECK(stored(a) == Records{"kept", "rival"});
}

TEST_CASE_METHOD(Story, "a new leader names no end offset until it has one that cannot be lower than the last") {
  produce("one");
  cut(b, c);
  a.crash();  // Before the followers have heard that the record is committed.
  Node& leader = await_leader();
  CHECK(outcome(ask_latest_offset(leader)) == ErrorCode::offset_not_available);

  heal(b, c);
  until([&] { return log(leader).high_watermark() == Offset{1}; });
  const Answer& latest = ask_latest_offset(leader);
  CHECK(outcome(latest) == ErrorCode::none);
  CHECK(latest.offset == Offset{1});
}

TEST_CASE_METHOD(Story, "a new leader that knows no end offset tells an old client that there is no leader") {
  produce("one");
  cut(b, c);
  a.crash();
  Node& leader = await_leader();
  CHECK(outcome(ask_latest_offset(leader, 4)) == ErrorCode::leader_not_available);
  CHECK(outcome(ask_latest_offset(leader, 5)) == ErrorCode::offset_not_available);
}

TEST_CASE_METHOD(Story, "a follower that restarts keeps the records above its high watermark") {
  produce("acknowledged");
  REQUIRE(log(b).high_watermark() == Offset{0});
  cut(a, b);
  b.crash();
  b.start();
  until([&] { return b.is_ready(); });
  wait(1s);
  CHECK(stored(b) == Records{"acknowledged"});
}

TEST_CASE_METHOD(Story, "replicas that each led and wrote alone at one offset end up with the same log") {
  produce("common");
  cut(a, b);
  cut(a, c);
  cut(b, c);
  for (const char* value : {"first", "second"}) {
    produce(value, Acks::leader);
    produce(value, Acks::leader);
    await_leader().crash();
  }
  produce("third", Acks::leader);
  settle();
  for (const Node* replica : {&a, &b, &c}) CHECK(stored(*replica) == Records{"common", "third"});
}

TEST_CASE_METHOD(Story, "two replicas that took turns to lead, and whose logs are equally long, end up with one log") {
  produce("common");
  c.stop();
  await_isr({&a, &b});
  cut(a, b);
  const auto hand_over = [&](Node& from, Node& to) {
    from.stop();
    until([&] { return !from.is_up(); });
    to.start();
    REQUIRE(await_leader().id() == to.id());
  };
  produce("a1", Acks::leader);
  hand_over(a, b);
  produce("b1", Acks::leader);
  hand_over(b, a);
  produce("a2", Acks::leader);
  hand_over(a, b);
  produce("b2", Acks::leader);
  REQUIRE(stored(a) == Records{"common", "a1", "a2"});
  REQUIRE(stored(b) == Records{"common", "b1", "b2"});

  settle();  // The first comparison takes only "a2" away, so it needs a second.
  for (const Node* replica : {&a, &b, &c}) CHECK(stored(*replica) == Records{"common", "b1", "b2"});
}

TEST_CASE_METHOD(Story, "a follower that has another record at an offset does not commit the leader's") {
  produce("common");
  settle();
  cut(a, b);
  cut(b, c);
  produce("stray", Acks::leader);
  until([&] { return stored(c) == Records{"common", "stray"}; });
  a.crash();
  REQUIRE(await_leader().id() == b.id());
  const Answer& waiting = send(b, "rival");
  until([&] { return log(b).end_offset() == log(c).end_offset(); });

  heal(b, c);
  until([&] { return stored(c) == Records{"common"}; });
  CHECK(log(b).high_watermark() == Offset{1});
  CHECK(log(c).high_watermark() == Offset{1});
  CHECK_FALSE(waiting.error);

  CHECK(outcome(waiting) == ErrorCode::none);
  CHECK(stored(c) == Records{"common", "rival"});
}

TEST_CASE("a follower that missed its leader's return commits nothing, and compares logs again when it learns") {
  Story story{{{"broker.session.timeout.ms", "600000"},
               {"replica.lag.time.max.ms", "30000"},
               {"leader.imbalance.check.interval.seconds", "1"}}};
  Node &a = story.a, &b = story.b, &c = story.c;
  story.produce("common");
  story.settle();
  a.host().files().sync_all();
  const Epoch first_epoch = story.state().leader_epoch;
  story.cut(c, story.controller);
  story.cut(a, b);
  story.produce("stray", Acks::leader);
  story.until([&] { return story.stored(c) == Records{"common", "stray"}; });

  a.cut_power(Loss::everything);
  story.cluster.world().reset_connections(a.host(), b.host());  // Or the stalled record would still reach `b`.
  story.heal(a, b);
  a.start();
  story.until([&] { return story.state().leader == a.id() && story.state().leader_epoch > first_epoch; });
  story.await_isr({&a, &b, &c});
  REQUIRE(story.stored(a) == Records{"common"});
  const Answer& waiting = story.send(a, "rival");

  // `c` reaches `a`, and its log is as long. Yet the record has to wait until `c` is out of the ISR.
  story.until([&] { return waiting.error || !metadata::contains(story.state().isr, c.id()); });
  REQUIRE(c.replica(story.partition().key())->leader_epoch() == first_epoch);
  CHECK(story.log(a).high_watermark() == Offset{1});
  CHECK(story.outcome(waiting) == ErrorCode::none);
  CHECK(story.stored(c) == Records{"common", "stray"});

  // It hears of both elections at once, so for all it can see only the epoch has changed.
  story.heal(c, story.controller);
  story.until([&] { return c.replica(story.partition().key())->leader_epoch() != first_epoch; });
  REQUIRE(c.replica(story.partition().key())->leader() == a.id());
  story.await_isr({&a, &b, &c});
  CHECK(story.stored(c) == Records{"common", "rival"});
}

TEST_CASE_METHOD(Story, "followers cut back to a leader that has written nothing in its epoch") {
  cut(a, b);
  cut(a, c);
  cut(b, c);
  for (const char* value : {"first", "second"}) {
    produce(value, Acks::leader);
    await_leader().crash();
  }
  await_leader();
  settle();
  for (const Node* replica : {&a, &b, &c}) CHECK(stored(*replica).empty());
}

TEST_CASE("a leader hands over before it stops, and gets its partition back") {
  Story story{{{"leader.imbalance.check.interval.seconds", "5"}}};
  story.a.stop();
  story.until([&] { return !story.a.is_up(); });
  REQUIRE(story.state().leader);
  CHECK(story.state().leader != story.a.id());
  story.produce("meanwhile");

  story.a.start();
  story.until([&] { return story.state().leader == story.a.id(); });
  CHECK(story.stored(story.a) == Records{"meanwhile"});
}

}  // namespace klog::sim
