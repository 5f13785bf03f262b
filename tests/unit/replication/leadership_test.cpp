#include "replication/leadership.h"

#include "support/test.h"

namespace klog::replication {
namespace {

constexpr NodeId one{1}, two{2}, three{3};
constexpr BrokerEpoch first_run{10};
constexpr Duration max_lag = 30s;

// Node 1 has just been elected, with a log that ends at 100.
struct Elected {
  explicit Elected(metadata::Nodes isr)
      : state{.replicas = {one, two, three}, .isr = std::move(isr), .leader = one, .leader_epoch = Epoch{5}},
        leadership{{}, state, Offset{100}, now} {
    for (const NodeId node : state.replicas) register_broker({.id = node, .epoch = first_run, .fenced = false});
  }

  void register_broker(const metadata::Broker& broker) {
    metadata::Changes changes;
    must(image.replay(metadata::Record{metadata::BrokerRegistered{broker}}, changes));
  }
  void holds(NodeId node, std::int64_t offset) { leadership.follower_holds(node, first_run, Offset{offset}, now); }
  std::optional<Offset> limit(std::int64_t own, int min_isr = 2) {
    return leadership.commit_limit(Offset{own}, min_isr);
  }
  // The ISR that it asks for; empty if none.
  metadata::Nodes propose(std::int64_t high_watermark = 100) {
    proposal = leadership.propose(image, Offset{high_watermark}, now, max_lag);
    metadata::Nodes nodes;
    for (const auto& member : proposal.value_or(Leadership::Proposal{}).isr) nodes.push_back(member.id);
    return nodes;
  }
  void commit_isr(metadata::Nodes isr) {
    state.isr = std::move(isr);
    state.epoch = successor(state.epoch);
    leadership.update(state, now);
  }

  Instant now{1h};
  metadata::Image image;
  metadata::Partition state;
  Leadership leadership;
  std::optional<Leadership::Proposal> proposal;
};

}  // namespace

TEST_CASE("a record is committed once every member of the ISR holds it") {
  Elected leader{{one, two, three}};
  leader.holds(two, 100);
  CHECK_FALSE(leader.limit(100));  // Nothing is known of node 3 in this epoch.
  leader.holds(three, 80);
  CHECK(leader.limit(100) == Offset{80});
  CHECK(leader.limit(70) == Offset{70});
}

TEST_CASE("the high watermark stands still while the committed ISR is too small") {
  Elected leader{{one}};
  CHECK_FALSE(leader.limit(100));
  leader.holds(two, 100);
  REQUIRE(leader.propose() == metadata::Nodes{one, two});
  CHECK_FALSE(leader.limit(100));
  leader.commit_isr({one, two});
  CHECK(leader.limit(100) == Offset{100});
}

TEST_CASE("a minimum above the number of replicas asks for all of them") {
  Elected leader{{one, two, three}};
  CHECK(leader.leadership.has_enough_replicas(5));
  leader.commit_isr({one, two});
  CHECK_FALSE(leader.leadership.has_enough_replicas(5));
}

TEST_CASE("a follower that may have joined holds the high watermark back until the controller has answered") {
  Elected leader{{one, two}};
  leader.holds(three, 100);
  REQUIRE(leader.propose() == metadata::Nodes{one, two, three});
  const Leadership::Proposal asked = *leader.proposal;
  leader.leadership.appended(Offset{120}, leader.now);
  leader.holds(two, 120);

  leader.now += 1h;  // No answer is no refusal.
  CHECK(leader.propose().empty());
  CHECK(leader.limit(120) == Offset{100});
  leader.leadership.settled(asked);
  CHECK(leader.limit(120) == Offset{120});
}

TEST_CASE("a follower that is leaving counts until its removal has committed") {
  Elected leader{{one, two, three}};
  leader.holds(two, 100);
  leader.holds(three, 90);
  leader.now += max_lag + 1s;
  REQUIRE(leader.propose(90) == metadata::Nodes{one, two});
  CHECK(leader.limit(100) == Offset{90});
  leader.commit_isr({one, two});
  CHECK(leader.limit(100) == Offset{100});
}

TEST_CASE("a follower joins only once it has both the high watermark and the start of the epoch") {
  Elected leader{{one, two}};
  leader.holds(three, 90);
  CHECK(leader.propose(50).empty());
  leader.leadership.appended(Offset{200}, leader.now);
  leader.holds(three, 100);
  CHECK(leader.propose(150).empty());
  leader.holds(three, 150);
  CHECK(leader.propose(150) == metadata::Nodes{one, two, three});
  CHECK(leader.proposal->isr.back().epoch == first_run);
}

TEST_CASE("what an earlier run of a follower held does not let its next run in") {
  Elected leader{{one, two}};
  leader.holds(three, 100);
  leader.register_broker({.id = three, .epoch = successor(first_run), .fenced = false});
  CHECK(leader.propose().empty());
}

TEST_CASE("a fenced or stopping follower is not proposed") {
  Elected leader{{one, two}};
  leader.holds(three, 100);
  const bool fenced = GENERATE(true, false);
  leader.register_broker({.id = three, .epoch = successor(first_run), .fenced = fenced, .stopping = !fenced});
  leader.leadership.follower_holds(three, successor(first_run), Offset{100}, leader.now);
  CHECK(leader.propose().empty());
}

TEST_CASE("a follower that holds everything stays in sync without a word") {
  Elected leader{{one, two, three}};
  leader.holds(two, 100);
  leader.holds(three, 100);
  CHECK_FALSE(leader.leadership.awaits_followers());
  leader.now += 24h;
  CHECK(leader.leadership.appended(Offset{101}, leader.now));
  leader.now += max_lag;
  CHECK(leader.propose().empty());
  leader.holds(two, 101);
  leader.now += 1ms;
  CHECK(leader.propose() == metadata::Nodes{one, two});
}

TEST_CASE("a follower that is always a little behind a busy leader stays in sync") {
  Elected leader{{one, two}};
  for (std::int64_t end = 101; end < 200; ++end) {
    leader.leadership.appended(Offset{end}, leader.now += 1s);
    leader.holds(two, end - 5);
    REQUIRE(leader.propose(end - 5).empty());
  }
}

TEST_CASE("a follower that was dropped for lagging is not let back in by a high watermark that stands still") {
  Elected leader{{one, two}};
  leader.holds(two, 100);
  leader.leadership.appended(Offset{110}, leader.now);
  leader.now += max_lag + 1s;
  REQUIRE(leader.propose() == metadata::Nodes{one});
  leader.commit_isr({one});
  CHECK(leader.propose().empty());
}

}  // namespace klog::replication
