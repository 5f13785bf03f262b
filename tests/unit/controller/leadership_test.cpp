#include "unit/controller/rules.h"

namespace klog::controller {
namespace {

const metadata::Configs min_isr_2{{"min.insync.replicas", "2"}};

// Brokers 1 and 2 were the last in sync, and have both come back from a crash.
Rules after_total_crash() {
  Rules rules{3};
  rules.create_orders({1, 2, 3}, min_isr_2);
  rules.fence({3, 2, 1});
  rules.start(1);
  rules.start(2);
  REQUIRE(rules.state() == "no leader, last known [1, 2]");
  return rules;
}

ErrorCode elect_orders(Rules& rules, bool unclean) {
  const ElectLeaders request{.unclean = unclean, .topics = {{{"orders", {PartitionId{0}}}}}};
  return code_in(rules.ask(request).topics.at(0).partitions.at(0));
}

}  // namespace

TEST_CASE("each start gets a new broker epoch, and is fenced until it asks to serve") {
  Rules rules{1};
  const BrokerEpoch first = rules.broker(1).epoch;
  const Registration run = rules.run_of(1);
  rules.write(register_broker(rules.view(), run));
  CHECK(rules.broker(1).epoch > first);
  CHECK(rules.broker(1).fenced);

  CHECK(register_broker(rules.view(), run).empty());
  rules.wish(1, Wish::serve);
  CHECK(rules.broker(1).active());
  CHECK(grant_wish(rules.view(), rules.broker(1), Wish::serve).empty());
}

TEST_CASE("a newcomer proves the end of a run by holding its directory or port, and both while that run is connected") {
  Rules rules{1};
  metadata::Broker same = rules.run_of(1).broker, moved = same, wiped = same, stranger = rules.run_of(2).broker;
  moved.peer_address.port = 1;
  wiped.directory = {9, 9};
  for (const auto& newcomer : {same, moved, wiped}) CHECK(proves_end_of(rules.broker(1), false, newcomer));
  CHECK_FALSE(proves_end_of(rules.broker(1), false, stranger));

  CHECK(proves_end_of(rules.broker(1), true, same));
  for (const auto& newcomer : {moved, wiped, stranger}) CHECK_FALSE(proves_end_of(rules.broker(1), true, newcomer));
}

TEST_CASE("a fenced leader is replaced by the next replica in sync, in a new leader epoch") {
  Rules rules{3};
  rules.create_orders({2, 3, 1});
  rules.fence({1});
  CHECK(rules.state() == "leader 2, isr [2, 3]");
  CHECK(rules.orders().leader_epoch == Epoch{0});
  CHECK(rules.orders().epoch == PartitionEpoch{1});

  rules.fence({2});
  CHECK(rules.state() == "leader 3, isr [3]");
  CHECK(rules.orders().leader_epoch == Epoch{1});
}

TEST_CASE("a leader that restarts before it is fenced does not go on in its epoch") {
  Rules rules{2};
  rules.create_orders({1, 2});
  rules.start(1);
  CHECK(rules.state() == "leader 2, isr [2]");
}

TEST_CASE("a replica that fell out of sync does not lead") {
  Rules rules{2};
  rules.create_orders({1, 2});
  rules.set_isr({1});
  rules.fence({1});
  rules.report(2, 0, 100);
  CHECK(rules.state() == "no leader, eligible [1]");

  rules.wish(1, Wish::serve);
  CHECK(rules.state() == "leader 1, isr [1]");
  CHECK(rules.orders().leader_epoch == Epoch{2});
}

TEST_CASE("a replica that left an ISR below the minimum may lead, until the ISR is large enough again") {
  Rules rules{3};
  rules.create_orders({1, 2, 3}, min_isr_2);
  rules.set_isr({1, 2});
  CHECK(rules.state() == "leader 1, isr [1, 2]");
  rules.set_isr({1});
  CHECK(rules.state() == "leader 1, isr [1], eligible [2]");

  rules.fence({1});
  CHECK(rules.state() == "leader 2, isr [2], eligible [1]");
  rules.set_isr({2, 3});
  CHECK(rules.state() == "leader 2, isr [2, 3]");
}

TEST_CASE("the lowest default min.insync.replicas among the replicas decides who is eligible") {
  Rules rules{0};
  for (const int id : {1, 2}) {
    Registration run = rules.run_of(id);
    run.broker.min_insync_replicas = 5;  // Counts as the two replicas that there are.
    rules.start(run);
  }
  rules.create_orders({1, 2});
  rules.set_isr({1});
  rules.set_isr({1, 2});
  CHECK(rules.state() == "leader 1, isr [1, 2]");
  rules.fence({2, 1});
  CHECK(rules.state() == "no leader, eligible [1, 2]");

  rules.start_clean(1);  // Now with a default of 1, so it will move the high watermark alone.
  CHECK(rules.state() == "leader 1, isr [1]");
}

TEST_CASE("only the marker of the last run, on the same directory, keeps a broker eligible") {
  Rules rules{2};
  rules.create_orders({1, 2}, min_isr_2);
  rules.stop(2);
  rules.stop(1);
  Registration run = rules.run_of(2);
  run.clean_epoch = rules.broker(2).epoch;
  std::string expected = "no leader, eligible [1], last known [2]";

  SECTION("both") { expected = "leader 2, isr [2], eligible [1]"; }
  SECTION("no marker") { run.clean_epoch.reset(); }
  SECTION("an older marker") { run.clean_epoch = BrokerEpoch{0}; }
  SECTION("another directory") { run.broker.directory = {9, 9}; }
  rules.start(run);
  CHECK(rules.state() == expected);
}

TEST_CASE("the only replica leads again after a crash") {
  Rules rules{1};
  rules.create_orders({1});
  rules.write(register_broker(rules.view(), rules.run_of(1)));
  CHECK(rules.state() == "no leader, last known [1]");
  rules.wish(1, Wish::serve);
  CHECK(rules.state() == "leader 1, isr [1]");
  CHECK(rules.orders().leader_epoch == Epoch{2});
}

TEST_CASE("when no replica is clean, all last-known ones are awaited and the furthest leads") {
  Rules rules = after_total_crash();
  rules.start(3);
  rules.report(3, 9, 999);
  rules.report(1, 4, 100);
  CHECK_FALSE(rules.orders().leader);

  SECTION("the longer log") {
    rules.report(2, 4, 101);
    CHECK(rules.state() == "leader 2, isr [2], last known [1]");
  }
  SECTION("the later epoch before the longer log") {
    rules.report(2, 3, 500);
    CHECK(rules.state() == "leader 1, isr [1], last known [2]");
  }
  SECTION("a report does not outlive the run that made it") {
    rules.start(1);
    rules.report(2, 4, 50);
    CHECK_FALSE(rules.orders().leader);
    rules.report(1, 4, 20);
    CHECK(rules.orders().leader == NodeId{2});
  }
  SECTION("nobody leads while one is down again") {
    rules.fence({1});
    rules.report(2, 4, 101);
    CHECK_FALSE(rules.orders().leader);
  }
}

TEST_CASE("if the furthest replica crashes again before others catch up, the logs are compared again") {
  Rules rules = after_total_crash();
  rules.report(1, 4, 100);
  rules.report(2, 4, 100);
  rules.start(1);
  rules.report(1, 4, 10);
  CHECK_FALSE(rules.orders().leader);  // What 2 said is from an earlier leader epoch.
  rules.report(2, 4, 100);
  CHECK(rules.orders().leader == NodeId{2});
  rules.set_isr({1, 2});
  CHECK(rules.state() == "leader 2, isr [1, 2]");
}

TEST_CASE("unclean.leader.election.enable elects the live replica with the most data") {
  const bool by_topic = GENERATE(true, false);
  Rules rules{3};
  rules.config.topic_defaults.unclean_leader_election = !by_topic;
  rules.create_orders({1, 2, 3}, by_topic ? metadata::Configs{{"unclean.leader.election.enable", "true"}} : min_isr_2);
  rules.set_isr({1, 2});
  rules.fence({2});
  rules.start(2);
  rules.fence({1});
  rules.report(2, 0, 10);
  rules.report(3, 0, 20);
  CHECK(rules.state() == "leader 3, isr [3]");
}

TEST_CASE("an operator can elect a replica that is out of sync") {
  Rules rules{2};
  rules.create_orders({1, 2});
  CHECK(elect_orders(rules, true) == ErrorCode::election_not_needed);
  rules.fence({2, 1});
  CHECK(elect_orders(rules, true) == ErrorCode::eligible_leaders_not_available);
  rules.start(2);
  CHECK(elect_orders(rules, true) == ErrorCode::none);
  CHECK(rules.state() == "leader 2, isr [2]");
}

TEST_CASE("the preferred leader comes back once it is in sync") {
  Rules rules{2};
  rules.create_orders({1, 2});
  CHECK(elect_orders(rules, false) == ErrorCode::election_not_needed);
  rules.start(1);
  CHECK(elect_orders(rules, false) == ErrorCode::preferred_leader_not_available);
  CHECK(restore_preferred(rules.view(), {rules.key()}).empty());

  rules.set_isr({1, 2});
  SECTION("on request") { CHECK(elect_orders(rules, false) == ErrorCode::none); }
  SECTION("by itself") { rules.write(restore_preferred(rules.view(), {rules.key()})); }
  SECTION("named twice") { rules.ask(ElectLeaders{.topics = {{{"orders", {PartitionId{0}, PartitionId{0}}}}}}); }
  CHECK(rules.state() == "leader 1, isr [1, 2]");
  CHECK(rules.orders().leader_epoch == Epoch{2});
}

TEST_CASE("an election without a list reports only the partitions that needed one") {
  Rules rules{2};
  rules.create_orders({1, 2});
  rules.create({.name = "balanced", .assignments = {{PartitionId{0}, nodes({2, 1})}}});
  rules.fence({1});
  const auto all = rules.ask(ElectLeaders{});
  REQUIRE(all.topics.size() == 1);
  CHECK(all.topics[0].name == "orders");

  const auto unknown = rules.ask(ElectLeaders{.topics = {{{"nope", {PartitionId{0}}}, {"orders", {PartitionId{-1}}}}}});
  for (const auto& topic : unknown.topics)
    CHECK(code_in(topic.partitions.at(0)) == ErrorCode::unknown_topic_or_partition);
}

TEST_CASE("a stopping broker hands over what it can, and leads the rest until it leaves") {
  Rules rules{2};
  rules.create_orders({1, 2});
  const TopicId alone = rules.create({.name = "alone", .assignments = {{PartitionId{0}, nodes({1})}}}).id;

  rules.wish(1, Wish::hand_over);
  CHECK(rules.state() == "leader 2, isr [2]");
  CHECK(summary(*rules.image.partition(alone, {})) == "leader 1, isr [1]");
  CHECK_FALSE(rules.broker(1).fenced);

  rules.wish(1, Wish::leave);
  CHECK(summary(*rules.image.partition(alone, {})) == "no leader, eligible [1]");
  rules.wish(1, Wish::serve);
  CHECK(rules.broker(1).fenced);
}

TEST_CASE("a proposed ISR must come from the present leader, about the present state") {
  Rules rules{4};
  rules.create_orders({1, 2, 3});
  AlterPartitions request = rules.proposal(nodes({1, 2}));
  AlterPartitions::Proposal& proposal = request.partitions[0];
  const auto refused_with = [&](ErrorCode code) {
    const auto outcome = rules.ask(request).partitions.at(0);
    CHECK(code_in(outcome) == code);
    CHECK(rules.state() == "leader 1, isr [1, 2, 3]");
    if (proposal.key == rules.key()) CHECK(outcome.state == rules.orders());
  };
  SECTION("broker epoch") { request.broker_epoch = BrokerEpoch{0}, refused_with(ErrorCode::stale_broker_epoch); }
  SECTION("leader") { request.broker = NodeId{2}, refused_with(ErrorCode::invalid_request); }
  SECTION("leader epoch") { proposal.leader_epoch = Epoch{-1}, refused_with(ErrorCode::fenced_leader_epoch); }
  SECTION("epoch") { proposal.partition_epoch = PartitionEpoch{-1}, refused_with(ErrorCode::invalid_update_version); }
  SECTION("topic") { proposal.key.topic = {9, 9}, refused_with(ErrorCode::unknown_topic_id); }
  SECTION("partition") { proposal.key.partition = PartitionId{1}, refused_with(ErrorCode::unknown_topic_or_partition); }
  SECTION("a stranger") {
    proposal = rules.proposal(nodes({1, 4})).partitions[0];
    refused_with(ErrorCode::invalid_request);
  }
  SECTION("a repeat") { proposal.isr.push_back(proposal.isr[1]), refused_with(ErrorCode::invalid_request); }
  SECTION("no leader") { proposal.isr.erase(proposal.isr.begin()), refused_with(ErrorCode::invalid_request); }
}

TEST_CASE("a fenced, stopping or restarted replica cannot join the ISR") {
  Rules rules{2};
  rules.create_orders({1, 2});
  rules.set_isr({1});
  const AlterPartitions request = rules.proposal(nodes({1, 2}));
  SECTION("fenced") { rules.fence({2}); }
  SECTION("stopping") { rules.wish(2, Wish::hand_over); }
  SECTION("restarted since it fetched") { rules.start(2); }
  CHECK(rules.alter(request) == ErrorCode::ineligible_replica);
  CHECK(rules.state() == "leader 1, isr [1]");
}

TEST_CASE("a late copy of a refused proposal cannot succeed") {
  Rules rules{2};
  rules.create_orders({1, 2});
  rules.fence({2});
  const AlterPartitions request = rules.proposal(nodes({1, 2}));
  CHECK(rules.alter(request) == ErrorCode::ineligible_replica);
  rules.wish(2, Wish::serve);
  CHECK(rules.alter(request) == ErrorCode::invalid_update_version);
  rules.set_isr({1, 2});
}

TEST_CASE("a repeated proposal is told the state that its first copy made") {
  Rules rules{2};
  rules.create_orders({1, 2});
  AlterPartitions request = rules.proposal(nodes({1}));
  request.partitions.push_back(request.partitions[0]);
  const auto first = rules.ask(request).partitions;
  const auto again = rules.ask(request).partitions;
  CHECK(code_in(first.at(0)) == ErrorCode::none);
  for (const auto& outcome : {first.at(1), again.at(0)}) {
    CHECK(code_in(outcome) == ErrorCode::invalid_update_version);
    CHECK(summary(outcome.state.value()) == "leader 1, isr [1]");
  }
}

// A model of replication beside the real rules: a log is its length, and a crash may cut it.
TEST_CASE("every leader holds all that was committed, while fewer than min.insync.replicas lose data") {
  int recoveries = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Random random{seed};
    Rules rules{3};
    rules.create_orders({1, 2, 3}, min_isr_2);
    std::map<NodeId, std::int64_t> length;
    std::int64_t committed = 0;
    for (int step = 0; step < 80; ++step) {
      const int id = static_cast<int>(random.between(1, 3));
      const NodeId node{id};
      const metadata::Partition before = rules.orders();
      const auto action = random.below(7);
      if (action == 0) {
        rules.fence({id});
      } else if (action == 1) {
        rules.stop(id);
        if (random.one_in(2)) rules.start_clean(id);
      } else if (action == 2) {
        if (id == 1) length[node] = random.between(0, length[node]);
        rules.start(id);
      } else if (!before.leader) {
        rules.report(id, 0, length[node]);
        recoveries += rules.orders().leader.has_value();
      } else if (action == 3 && before.isr.size() >= 2) {
        committed = length[*before.leader] + 1;
        for (const NodeId member : before.isr) length[member] = committed;
      } else if (node != before.leader) {
        metadata::Nodes isr = before.isr;
        if (std::erase(isr, node) == 0) isr.push_back(node), length[node] = length[*before.leader];
        rules.alter(rules.proposal(isr));
      }
      if (const auto leader = rules.orders().leader; leader && length[*leader] < committed) {
        FAIL("seed " << seed << ", step " << step << ": " << rules.state());
      }
    }
  }
  CHECK(recoveries > 50);
}

}  // namespace klog::controller
