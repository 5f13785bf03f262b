#include "support/test.h"
#include "unit/raft/sim_quorum.h"

namespace klog::raft {
namespace {

using Entries = std::vector<std::string>;

// Brings a quorum up until every node has applied one entry, and returns its leader.
int settle(SimQuorum& quorum) {
  quorum.start_all();
  quorum.commit("first");
  REQUIRE(quorum.converges());
  quorum.world.run_for(3s);
  return quorum.leader();
}

TEST_CASE("a lone voter leads at once, and keeps its cluster and entries through a power cut") {
  SimQuorum quorum{{.voters = 1}};
  quorum.start(1);
  quorum.await_leader(5ms);
  CHECK(quorum.host(1).files().sync_count() <= 4);
  quorum.commit("kept");
  const net::Identity before = quorum.member(1).self;

  quorum.cut_power(1, sim::Loss::everything);
  quorum.start(1);
  CHECK(quorum.member(1).self.cluster == before.cluster);
  CHECK(quorum.member(1).self.directory == before.directory);
  quorum.await_leader(5ms);
  CHECK(quorum.member(1).applied == Entries{"kept"});
}

TEST_CASE("a running node writes a damaged or deleted journal again, and is the same voter after a power cut") {
  SimQuorum quorum{{.voters = 1, .snapshot_interval_bytes = GENERATE(1, 1 << 20)}};
  quorum.options.scrub_interval = 10s;
  settle(quorum);
  const Uuid directory = quorum.member(1).self.directory;
  const std::string path{SimQuorum::journal_path};
  if (GENERATE(true, false)) {
    quorum.host(1).files().find(path)->content.at(60) ^= 1;
  } else {
    must(quorum.host(1).runtime().disk.remove(path));
  }
  quorum.world.run_for(10s);
  CHECK(quorum.host(1).logged("writing it again from memory"));
  quorum.commit("second");

  quorum.cut_power(1, sim::Loss::everything);
  quorum.start(1);
  quorum.await_leader();
  CHECK(quorum.member(1).self.directory == directory);
  CHECK(quorum.member(1).applied == Entries{"first", "second"});
}

TEST_CASE("a cluster forms only when all listed voters meet, and then at once") {
  const int last = GENERATE(1, 2, 3);
  SimQuorum quorum{{.seed = GENERATE(range<std::uint64_t>(1, 6))}};
  for (const int id : quorum.ids) {
    if (id != last) quorum.start(id);
  }
  quorum.world.run_for(20s);
  CHECK(quorum.leader() == 0);
  CHECK_FALSE(quorum.node(SimQuorum::other_than(last)).cluster_id());

  quorum.start(last);
  quorum.await_leader(30ms);
  quorum.world.run_for(5ms);
  CHECK(quorum.voters_are_whole());
  for (const int id : quorum.ids) CHECK(quorum.node(id).cluster_id());
}

TEST_CASE("a cluster forms with one id, wherever a crash or a power cut interrupts it") {
  for (const int victim : {1, 2}) {
    for (std::uint64_t changes = 0; changes < 18; ++changes) {
      CAPTURE(victim, changes);
      SimQuorum quorum{{.learners = 1, .seed = changes}};
      quorum.host(victim).files().crash_after(changes);
      quorum.start_all();
      quorum.world.run_until([&] { return !quorum.is_up(victim); }, 100ms);
      quorum.host(victim).files().crash_after(std::nullopt);
      for (const int id : quorum.ids) {
        if (changes % 2 == 0 && id <= 3) quorum.cut_power(id);
      }
      quorum.start_all();
      quorum.commit("formed");
      CHECK(quorum.converges());
    }
  }
}

TEST_CASE("voters that list different voters form no cluster, and say why") {
  SimQuorum quorum{{}};
  quorum.start(2);
  quorum.start(3);
  quorum.options.voters.erase(NodeId{3});
  quorum.start(1);
  quorum.world.run_for(10s);
  CHECK(quorum.leader() == 0);
  CHECK(quorum.host(2).logged("node 1 lists the voters 1,2, and this node lists 1,2,3"));
}

TEST_CASE("followers and learners hear of a commit without waiting for a heartbeat") {
  SimQuorum quorum{{.learners = 1}};
  settle(quorum);
  quorum.commit("news");
  CHECK(quorum.converges(2ms));
}

TEST_CASE("the entries of one turn share a sync") {
  SimQuorum quorum{{}};
  const int leader = settle(quorum);
  const auto syncs = quorum.host(leader).files().sync_count();
  for (int entry = 0; entry < 99; ++entry) must(quorum.node(leader).propose(Bytes::copy_of("batched")));
  quorum.commit("last");
  quorum.world.run_for(1s);
  CHECK(quorum.host(leader).files().sync_count() == syncs + 1);
}

TEST_CASE("an idle quorum keeps its leader with a few events a second and no writes") {
  SimQuorum quorum{{}};
  const int leader = settle(quorum);
  const Term term = quorum.node(leader).term();
  const auto events = quorum.world.event_count();
  const auto changes = quorum.host(leader).files().change_count();
  quorum.world.run_for(100s);
  CHECK(quorum.node(leader).term() == term);
  CHECK(quorum.world.event_count() - events < 100 * 45);
  CHECK(quorum.host(leader).files().change_count() == changes);
}

TEST_CASE("only the leader takes proposals, and only up to the size limit") {
  SimQuorum quorum{{}};
  const int leader = settle(quorum);
  CHECK(code_of(quorum.node(SimQuorum::other_than(leader)).propose(Bytes::copy_of("x"))) == ErrorCode::not_controller);
  CHECK(code_of(quorum.node(leader).propose(Bytes::allocate(max_entry_size + 1))) == ErrorCode::message_too_large);
  quorum.commit(std::string(max_entry_size, 'x'));
  CHECK(quorum.converges());
}

TEST_CASE("a crashed leader is replaced within tens of milliseconds, by one that knows of the crash") {
  SimQuorum quorum{{.voters = GENERATE(3, 5), .seed = GENERATE(range<std::uint64_t>(1, 11))}};
  const int old_leader = settle(quorum);
  const net::Identity victim = quorum.member(old_leader).self;
  quorum.crash(old_leader);
  const int leader = quorum.await_leader(40ms);
  CHECK(quorum.node(leader).crashes().at(victim.node).incarnation == victim.incarnation);
  CHECK(quorum.member(leader).crashes.size() == 1);
}

TEST_CASE("an election ends although syncs take longer than its rounds") {
  SimQuorum quorum{{.voters = GENERATE(3, 5), .seed = GENERATE(range<std::uint64_t>(1, 6))}};
  const int old_leader = settle(quorum);
  for (const int id : quorum.ids) quorum.host(id).set_worker_delay(200ms);
  quorum.crash(old_leader);
  quorum.await_leader(2s);
}

TEST_CASE("a silent leader is replaced after seconds, resigns, and drops what it could not commit") {
  SimQuorum quorum{{}};
  const int old_leader = settle(quorum);
  quorum.world.isolate(quorum.host(old_leader));
  must(quorum.node(old_leader).propose(Bytes::copy_of("doomed")));
  quorum.world.run_for(1400ms);
  CHECK(quorum.leader() == old_leader);
  quorum.world.run_for(1s);
  CHECK_FALSE(quorum.member(old_leader).leading);
  CHECK_FALSE(quorum.node(old_leader).hears_leader());
  CHECK(quorum.member(quorum.await_leader(100ms)).crashes.empty());

  quorum.commit("second");
  quorum.world.heal_all_links();
  REQUIRE(quorum.converges(1s));
  CHECK(quorum.member(old_leader).applied == Entries{"first", "second"});
}

TEST_CASE("a follower that is cut off or restarted does not unseat the leader") {
  SimQuorum quorum{{}};
  const int leader = settle(quorum);
  const int follower = SimQuorum::other_than(leader);
  const Term term = quorum.node(leader).term();
  SECTION("from everybody") { quorum.world.isolate(quorum.host(follower)); }
  SECTION("from the leader") { quorum.world.cut_link(quorum.host(follower), quorum.host(leader)); }
  SECTION("restarted") {
    quorum.crash(follower);
    quorum.start(follower);
  }
  quorum.world.run_for(20s);
  quorum.world.heal_all_links();
  quorum.world.run_for(2s);
  CHECK(quorum.node(follower).leader() == NodeId{leader});
  CHECK(quorum.node(follower).term() == term);
}

TEST_CASE("a suspended machine wakes up with the same leader") {
  SimQuorum quorum{{}};
  const int leader = settle(quorum);
  const Term term = quorum.node(leader).term();
  for (const int id : quorum.ids) quorum.host(id).pause();
  quorum.world.run_for(1h);
  for (const int id : quorum.ids) quorum.host(id).resume();
  quorum.world.run_for(10s);
  CHECK(quorum.leader() == leader);
  CHECK(quorum.node(leader).term() == term);
}

TEST_CASE("committed entries survive a power cut of every node, and a majority is enough to go on") {
  SimQuorum quorum{{}};
  settle(quorum);
  quorum.commit("second");
  for (const int id : quorum.ids) quorum.cut_power(id, sim::Loss::everything);
  quorum.start(2);
  quorum.start(3);
  CHECK(quorum.member(quorum.await_leader(50ms)).applied == Entries{"first", "second"});
}

TEST_CASE("a retiring leader commits what it has and hands over") {
  SimQuorum quorum{{}};
  const int old_leader = settle(quorum);
  bool done = false;
  must(quorum.node(old_leader).propose(Bytes::copy_of("parting")));
  quorum.node(old_leader).retire([&] { done = true; });
  CHECK_FALSE(quorum.node(old_leader).is_leading());
  REQUIRE(quorum.world.run_until([&] { return done; }, 20ms));
  CHECK(quorum.member(old_leader).applied.back() == "parting");
  CHECK(quorum.await_leader(10ms) != old_leader);
}

TEST_CASE("a node with nothing to hand over, or nobody to hand it to, retires at once") {
  SimQuorum quorum{{}};
  int retiree = settle(quorum);
  SECTION("a follower") { retiree = SimQuorum::other_than(retiree); }
  SECTION("a leader that the others cannot do without") { quorum.crash(SimQuorum::other_than(retiree)); }
  bool done = false;
  quorum.node(retiree).retire([&] { done = true; });
  CHECK(quorum.world.run_until([&] { return done; }, 2ms));
}

TEST_CASE("a learner follows and is described, but neither votes nor counts towards a commit") {
  SimQuorum quorum{{.learners = 2}};
  const int leader = settle(quorum);
  const QuorumState state = quorum.node(leader).describe();
  CHECK(state.voters.size() == 3);
  REQUIRE(state.learners.size() == 2);
  CHECK(state.learners[0].directory == quorum.member(4).self.directory);
  CHECK(state.learners[0].last_index == state.commit_index);
  CHECK(state.learners[0].since_caught_up.value() < 600ms);

  for (const int id : {1, 2, 3}) {
    if (id != leader) quorum.crash(id);
  }
  must(quorum.node(leader).propose(Bytes::copy_of("stuck")));
  quorum.world.run_for(20s);
  CHECK(quorum.committed_count() == 1);
  CHECK(quorum.leader() == 0);
}

TEST_CASE("a learner finds a leader whose machine restarted without closing its links") {
  SimQuorum quorum{{.voters = 1, .learners = 1}};
  settle(quorum);
  quorum.cut_power(1);
  quorum.start(1);
  quorum.commit("second");
  CHECK(quorum.converges(7s));
}

TEST_CASE("a node that is far behind gets a snapshot in chunks, and restarts from it") {
  SimQuorum quorum{{.snapshot_interval_bytes = 100'000}};
  const int leader = settle(quorum);
  const int laggard = SimQuorum::other_than(leader);
  quorum.crash(laggard);
  for (char letter = 'a'; letter <= 'z'; ++letter) quorum.commit(std::string(50'000, letter));

  quorum.start(laggard);
  quorum.world.run_for(3ms);
  quorum.world.reset_connections(quorum.host(leader), quorum.host(laggard));
  REQUIRE(quorum.converges(100ms));
  CHECK(quorum.member(laggard).snapshots_loaded == 1);
  CHECK(quorum.member(6 - leader - laggard).snapshots_loaded == 0);

  quorum.world.run_for(10ms);
  quorum.cut_power(laggard, sim::Loss::everything);
  quorum.world.isolate(quorum.host(laggard));
  quorum.start(laggard);
  quorum.world.run_for(1ms);
  CHECK(quorum.member(laggard).snapshots_loaded == 1);
}

TEST_CASE("a wiped voter does not vote as its old self") {
  SimQuorum quorum{{}};
  const int leader = settle(quorum);
  const int wiped = SimQuorum::other_than(leader);
  const int behind = 6 - leader - wiped;
  quorum.crash(behind);
  quorum.commit("on two disks");
  quorum.wipe(wiped);
  quorum.crash(leader);

  quorum.start(wiped);
  quorum.start(behind);
  quorum.world.run_for(30s);
  CHECK(quorum.leader() == 0);

  quorum.start(leader);
  CHECK(quorum.converges());
}

TEST_CASE("a wiped voter catches up as a learner and is swapped in") {
  const int wiped = GENERATE(1, 2);
  SimQuorum quorum{{}};
  settle(quorum);
  quorum.wipe(wiped);
  quorum.start(wiped);
  REQUIRE(quorum.world.run_until([&] { return quorum.voters_are_whole(); }, 200ms));
  quorum.world.run_for(10ms);

  quorum.crash(SimQuorum::other_than(wiped));
  quorum.commit("needs the new voter");
  CHECK(quorum.converges());
}

TEST_CASE("a failed sync stops the node, which acknowledges nothing of it") {
  SimQuorum quorum{{.voters = 2}};
  const int leader = settle(quorum);
  const int follower = SimQuorum::other_than(leader);
  quorum.host(follower).files().fail_syncs();
  must(quorum.node(leader).propose(Bytes::copy_of("unsafe")));
  quorum.world.run_for(10ms);
  quorum.host(follower).files().repair();
  quorum.world.run_for(10s);
  CHECK_THAT(quorum.member(follower).fatal.value().cause, Catch::Contains("cannot store the metadata log"));
  CHECK(quorum.committed_count() == 1);
}

TEST_CASE("an entry that cannot be applied stops the node") {
  SimQuorum quorum{{.voters = 1}};
  settle(quorum);
  must(quorum.node(1).propose(Bytes::copy_of(SimQuorum::poison)));
  must(quorum.node(1).propose(Bytes::copy_of("after")));
  quorum.world.run_for(1s);
  CHECK(quorum.member(1).fatal.value().cause == "poisoned");
  CHECK(quorum.member(1).applied == Entries{"first"});
  CHECK_FALSE(quorum.node(1).is_leading());
}

TEST_CASE("a node with another cluster's directory stops, and the cluster goes on") {
  SimQuorum other{{.seed = 2}};
  settle(other);
  SimQuorum quorum{{}};
  settle(quorum);
  quorum.crash(3);
  quorum.host(3).files().write(SimQuorum::journal_path, other.host(3).files().read(SimQuorum::journal_path));

  const Runtime runtime = quorum.host(3).runtime();
  SimQuorum::Member stray{other, quorum.host(3)};
  stray.self = {.node = NodeId{3}, .incarnation = {3, 3}};
  stray.server = must(net::PeerServer::listen(runtime, stray.self, quorum.options.voters.at(NodeId{3})));
  stray.node = must(Node::open(runtime, quorum.options, stray.self, *stray.server, stray));
  quorum.world.run_for(1s);
  CHECK_THAT(stray.fatal.value().cause, Catch::Contains("data holds the data of another cluster"));
  quorum.commit("second");
  CHECK_FALSE(quorum.member(1).fatal);
}

}  // namespace
}  // namespace klog::raft
