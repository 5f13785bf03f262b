#include "sim/stories/story.h"

namespace klog::sim {
namespace {

using client::Acks;

record::ProducerStamp sequence(std::int32_t number, std::int16_t epoch = 0) {
  return {.id = ProducerId{7}, .epoch = ProducerEpoch{epoch}, .base_sequence = number};
}

}  // namespace

TEST_CASE_METHOD(Story, "a retry of any of the last five batches gets its first offset") {
  for (int number = 0; number < 6; ++number) produce(std::to_string(number), Acks::all, sequence(number));

  SECTION("from the same leader") {}
  SECTION("from the next leader") { a.crash(); }
  SECTION("after every broker has crashed") {
    for (Node* replica : {&a, &b, &c}) replica->crash();
    settle();
  }
  SECTION("after every broker has stopped cleanly") {
    for (Node* replica : {&a, &b, &c}) replica->stop();
    until([&] { return !a.is_up() && !b.is_up() && !c.is_up(); });
    settle();
  }
  for (int number = 1; number < 6; ++number) {
    CHECK(produce(std::to_string(number), Acks::all, sequence(number)) == Offset{number});
  }
  CHECK(outcome(send(await_leader(), "0", Acks::all, sequence(0))) != ErrorCode::none);
  CHECK(stored(await_leader()).size() == 6);
}

TEST_CASE_METHOD(Story, "a retry waits for the followers just as the first try does") {
  cut(a, c);
  const Answer& first = send(a, "once", Acks::all, sequence(0));
  wait(100ms);
  const Answer& retry = send(a, "once", Acks::all, sequence(0));
  wait(1s);
  CHECK_FALSE(retry.error);

  heal(a, c);
  CHECK(outcome(first) == ErrorCode::none);
  CHECK(outcome(retry) == ErrorCode::none);
  CHECK(stored(c) == Records{"once"});
}

TEST_CASE_METHOD(Story,
                 "a gap is refused, a new epoch starts at zero, and the old one is fenced, also after a failover") {
  produce("first", Acks::all, sequence(0));
  CHECK(outcome(send(a, "gap", Acks::all, sequence(2))) == ErrorCode::out_of_order_sequence_number);
  CHECK(outcome(send(a, "late start", Acks::all, sequence(1, 1))) == ErrorCode::out_of_order_sequence_number);
  produce("reborn", Acks::all, sequence(0, 1));
  a.crash();
  CHECK(outcome(send(await_leader(), "zombie", Acks::all, sequence(1))) == ErrorCode::invalid_producer_epoch);
  CHECK(stored(b) == Records{"first", "reborn"});
}

TEST_CASE_METHOD(Story, "a leader that has not heard of its successor tells no client that it is ahead") {
  a.crash();
  Node& stale = await_leader();
  settle();
  produce("zero", Acks::all, sequence(0));
  CHECK(outcome(fetch(stale, Offset{2})) == ErrorCode::offset_out_of_range);
  CHECK(outcome(send(stale, "two", Acks::all, sequence(2))) == ErrorCode::out_of_order_sequence_number);

  cut(stale, controller);
  cluster.admin().elect_leaders(client::Election::preferred, std::nullopt, [](const auto&) {});
  until([&] { return state().leader == a.id(); });
  produce("one", Acks::leader, sequence(1));
  const Answer& read = fetch(stale, Offset{2});
  const Answer& written = send(stale, "two", Acks::all, sequence(2));
  REQUIRE(stale.replica(partition().key())->leads());
  CHECK(outcome(read) == ErrorCode::not_leader_or_follower);
  CHECK(outcome(written) == ErrorCode::not_leader_or_follower);
}

TEST_CASE_METHOD(Story, "sequence numbers wrap to zero") {
  produce("last", Acks::all, sequence(std::numeric_limits<std::int32_t>::max()));
  CHECK(produce("first", Acks::all, sequence(0)) == Offset{1});
}

TEST_CASE("a batch that was truncated away is written again, not taken for a duplicate") {
  Story story{{{"leader.imbalance.check.interval.seconds", "5"}}};
  Node& a = story.a;
  story.produce("zero", Acks::all, sequence(0));
  for (const Node* other : {&story.b, &story.c, &story.controller}) story.cut(a, *other);
  story.send(a, "one", Acks::all, sequence(1));
  story.until([&] { return story.state().leader != a.id(); });
  story.produce("rival");
  story.settle();
  story.until([&] { return story.state().leader == a.id(); });

  CHECK(story.produce("one", Acks::all, sequence(1)) == Offset{2});
  CHECK(story.stored(a) == Records{"zero", "rival", "one"});
}

TEST_CASE_METHOD(Story, "a batch whose append failed is no duplicate either") {
  produce("zero", Acks::all, sequence(0));
  a.host().files().fail_appends("orders-0");
  CHECK(is_retriable(outcome(send(a, "one", Acks::all, sequence(1)))));
  a.host().files().repair();
  CHECK(produce("one", Acks::all, sequence(1)) == Offset{1});
  settle();
  CHECK(stored(a) == Records{"zero", "one"});
}

}  // namespace klog::sim
