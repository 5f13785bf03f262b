// What a cluster tells of itself.
#include "sim/stories/story.h"

namespace klog::sim {
namespace {

struct ToldStory : Story {
  explicit ToldStory(config::Properties settings = {}) : Story{std::move(settings)} {
    cluster.on_event = [this](const Event& event) { told[event.type].push_back(event.message); };
  }
  ~ToldStory() { cluster.on_event = nullptr; }

  // Waits for the one event of that type.
  std::string only(EventType type) {
    until([&] { return !told[type].empty(); });
    CAPTURE(told[type]);
    CHECK(told[type].size() == 1);
    return told[type].front();
  }

  std::map<EventType, std::vector<std::string>> told;
};

}  // namespace

TEST_CASE_METHOD(ToldStory, "an election names the crash behind it, and the way back into the ISR is told too") {
  a.crash();
  CHECK(only(EventType::leader_elected)
            .ends_with(fmt::format("because broker {} is gone (its process has ended)", a.id())));
  CHECK(only(EventType::isr_shrunk).contains("its process has ended"));
  a.start();
  CHECK(only(EventType::isr_expanded).ends_with(fmt::format("because broker {} has caught up", a.id())));
}

TEST_CASE_METHOD(ToldStory, "an election after silence says how long that was") {
  a.cut_power();
  CHECK(only(EventType::leader_elected).contains("it has been silent for"));
}

TEST_CASE_METHOD(ToldStory, "a follower that lags is told from one that is gone") {
  cut(a, c);
  produce("slow");
  CHECK(only(EventType::isr_shrunk)
            .ends_with(fmt::format("broker {} has not caught up within replica.lag.time.max.ms", c.id())));
}

TEST_CASE_METHOD(ToldStory, "a deposed leader tells what it cuts off") {
  produce("kept");
  cut(a, b);
  cut(a, c);
  produce("lost", client::Acks::leader);
  a.crash();
  heal(a, await_leader());
  a.start();
  CHECK(only(EventType::truncated).contains("from offset 2 to 1, because the leader of epoch"));
}

TEST_CASE_METHOD(ToldStory, "requests that succeed are no events, and a refused one names its cause") {
  produce("fine");
  CHECK(outcome(fetch(a, Offset{0})) == ErrorCode::none);
  CHECK(told.empty());
  CHECK(outcome(fetch(a, Offset{7})) == ErrorCode::offset_out_of_range);
  CHECK(only(EventType::request_refused)
            .contains("partition 0 is refused with OFFSET_OUT_OF_RANGE: orders-0 holds offsets 0 to 1, and not 7"));
}

}  // namespace klog::sim
