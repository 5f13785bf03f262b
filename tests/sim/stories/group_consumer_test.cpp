// The library's group consumer, against real brokers.
#include "client/group_consumer.h"

#include "sim/stories/story.h"

namespace klog::sim {
namespace {

// A member that is given "0", "1" and "2" one at a time, and polls only when the story says so.
struct MemberStory : Story {
  MemberStory() : Story{{{"offsets.topic.num.partitions", "1"}, {"group.initial.rebalance.delay.ms", "0"}}} {
    for (const std::string_view value : {"0", "1", "2"}) produce(value);
    settings.group_id = "billing";
    settings.offset_reset = client::OffsetReset::earliest;
    settings.max_poll_records = 1;
    settings.auto_commit_interval = 1s;
    settings.max_poll_interval = 20s;
    settings.on_warning = [this](std::string_view words) { warnings += words; };
  }

  client::GroupConsumer& join() {
    members.emplace_back(cluster.world().host("client").runtime(), settings, [] {}).subscribe({.topics = {"orders"}});
    return members.back();
  }

  // Passes over events of other kinds.
  template <class Event>
  Event next(client::GroupConsumer& member) {
    std::optional<client::GroupEvent> event;
    until([&] {
      if (!event || !std::holds_alternative<Event>(*event)) event = must(member.poll());
      return event && std::holds_alternative<Event>(*event);
    });
    return std::get<Event>(*event);
  }

  std::string next_value(client::GroupConsumer& member) {
    while (true) {
      const auto fetched = next<client::Fetched>(member);
      if (!fetched.records.empty()) return std::string{*fetched.records.front().value};
    }
  }

  // Zero if there is no commit.
  Offset committed(client::GroupConsumer& member) {
    std::optional<client::Positions> positions;
    member.committed({partition().name()},
                     [&](Result<client::Positions> found) { positions = must(std::move(found)); });
    until([&] { return positions.has_value(); });
    return (*positions)[partition().name()];
  }

  void close(client::GroupConsumer& member) {
    std::optional<ErrorCode> closed;
    member.close([&](const Status& status) { closed = code_of(status); });
    until([&] { return closed.has_value(); });
    CHECK(*closed == ErrorCode::none);
  }

  client::Settings settings = cluster.client_settings();
  std::string warnings;
  std::list<client::GroupConsumer> members;
};

TEST_CASE_METHOD(MemberStory, "a member's automatic commit covers a record only once it has polled again or closed") {
  client::GroupConsumer& member = join();
  CHECK(next_value(member) == "0");
  wait(5s);
  CHECK(committed(member) == Offset{0});
  CHECK(next_value(member) == "1");
  wait(5s);
  CHECK(committed(member) == Offset{1});
  close(member);
  CHECK(next_value(join()) == "2");
}

TEST_CASE_METHOD(MemberStory, "a member without automatic commits leaves no offsets") {
  settings.auto_commit = false;
  client::GroupConsumer& member = join();
  CHECK(next_value(member) == "0");
  CHECK(next_value(member) == "1");
  wait(5s);
  close(member);
  CHECK(next_value(join()) == "0");
}

TEST_CASE_METHOD(MemberStory, "a member that does not poll in time loses its share, and the record in its hands") {
  client::GroupConsumer& slow = join();
  CHECK(next_value(slow) == "0");
  CHECK(next_value(slow) == "1");
  wait(19s);
  CHECK(slow.settled());
  wait(2s);
  CHECK(slow.assignment().empty());
  CHECK_THAT(warnings, Catch::Contains("max.poll.interval.ms"));

  client::GroupConsumer& successor = join();
  CHECK(next_value(successor) == "1");
  close(successor);
  CHECK(next<client::Revoked>(slow).lost);
  CHECK(next_value(slow) == "2");
}

}  // namespace
}  // namespace klog::sim
