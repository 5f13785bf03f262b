// Seeded chaos. SimQuorum checks safety all along; this adds progress once the faults stop.
// KLOG_RAFT_SEEDS=FIRST-LAST runs other seeds.
#include <array>
#include <cstdlib>

#include "base/strings.h"
#include "support/test.h"
#include "unit/raft/sim_quorum.h"

namespace klog::raft {
namespace {

class Chaos {
 public:
  Chaos(int voters, std::uint64_t seed)
      : quorum{{.voters = voters, .learners = 2, .seed = seed, .snapshot_interval_bytes = seed % 2 ? 300 : 3000}} {}

  void run(int steps) {
    quorum.start_all();
    for (int step = 0; step < steps; ++step) {
      propose();
      pass_time();
      if (random_.one_in(2)) strike();
      if (random_.one_in(2)) mend(random_.pick(quorum.ids));
      if (random_.one_in(12)) quorum.world.heal_all_links();
    }
  }

  void heal() {
    quorum.world.heal_all_links();
    for (const int id : retired_) quorum.crash(id);
    for (const int id : quorum.ids) mend(id);
    may_wipe_ = true;
  }

  SimQuorum quorum;
  int wipes = 0;

 private:
  // Stale leaders too.
  void propose() {
    for (const int id : quorum.ids) {
      if (!quorum.is_up(id)) continue;
      if (quorum.member(id).fatal) FAIL(quorum.member(id).fatal->message());
      if (!quorum.node(id).is_leading()) continue;
      for (auto count = random_.below(4); count > 0; --count) {
        must(quorum.node(id).propose(Bytes{fmt::format("e{}", ++proposals_)}));
      }
    }
  }

  // Mostly too little for a write or an election to finish, and at times enough to notice silence.
  void pass_time() {
    static constexpr std::array<Duration, 6> spans{1ms, 3ms, 10ms, 50ms, 500ms, 4s};
    quorum.world.run_for(quorum.world.between({}, random_.pick(spans)));
  }

  void strike() {
    const int id = quorum.leader() != 0 && random_.one_in(2) ? quorum.leader() : random_.pick(quorum.ids);
    sim::World& world = quorum.world;
    sim::Host& host = quorum.host(id);
    sim::Host& other = quorum.host(random_.pick(quorum.ids));
    const std::array<std::function<void()>, 12> faults{
        [&] { quorum.crash(id); },
        [&] { quorum.cut_power(id); },
        [&] { host.files().crash_after(random_.below(6)); },
        [&] { host.pause(); },
        [&] { host.set_worker_delay(100ms); },
        [&] { world.isolate(host); },
        [&] { world.cut_one_way(host, other); },
        [&] { world.slow_link(host, other, 200ms); },
        [&] { world.reset_connections(host, other); },
        [&] { retire(id); },
        [&] { wipe(id); },
        [&] { black_out(); },
    };
    random_.pick(faults)();
  }

  void retire(int id) {
    if (quorum.is_up(id) && retired_.insert(id).second) quorum.node(id).retire([] {});
  }

  // One voter between healings: with a majority of the disks gone, the quorum rightly stops for good.
  void wipe(int id) {
    if (!may_wipe_ || quorum.options.voters.size() == 1) return;
    may_wipe_ = id > std::ssize(quorum.options.voters);
    quorum.wipe(id);
    ++wipes;
  }

  void black_out() {
    if (!random_.one_in(3)) return;
    for (const int id : quorum.ids) quorum.cut_power(id);
    for (const int id : quorum.ids) mend(id);
  }

  void mend(int id) {
    sim::Host& host = quorum.host(id);
    host.files().crash_after(std::nullopt);
    host.set_worker_delay(2ms);
    host.resume();
    if (retired_.erase(id) > 0) quorum.crash(id);
    if (quorum.is_up(id)) return;
    if (random_.one_in(3)) quorum.cut_power(id);
    quorum.start(id);
  }

  Random& random_ = quorum.world.random();
  std::set<int> retired_;
  bool may_wipe_ = false;
  int proposals_ = 0;
};

std::pair<std::uint64_t, std::uint64_t> seeds_to_run() {
  const char* setting = std::getenv("KLOG_RAFT_SEEDS");
  const std::vector<std::string_view> bounds = split_list(setting ? setting : "1-8", '-');
  return {parse_integer<std::uint64_t>(bounds.at(0)).value(), parse_integer<std::uint64_t>(bounds.back()).value()};
}

TEST_CASE("a quorum stays safe under any faults, and makes progress when they stop") {
  const int voters = GENERATE(1, 3, 5);
  const auto [first, last] = seeds_to_run();
  std::size_t committed = 0;
  int terms = 0, snapshots = 0, wipes = 0;
  for (std::uint64_t seed = first; seed <= last; ++seed) {
    CAPTURE(voters, seed);
    Chaos chaos{voters, seed};
    SimQuorum& quorum = chaos.quorum;
    for (int round = 0; round < 4; ++round) {
      chaos.run(50);
      chaos.heal();
      quorum.world.run_for(8s);
      quorum.await_leader(0s);
      quorum.commit(fmt::format("healed{}", round));
      REQUIRE(quorum.converges(100ms));
      REQUIRE(quorum.voters_are_whole());
    }
    committed += quorum.committed_count();
    terms += raw(quorum.node(1).term());
    for (const int id : quorum.ids) snapshots += quorum.host(id).logged("with a snapshot") ? 1 : 0;
    wipes += chaos.wipes;
  }
  if (last - first < 7) return;
  const auto seeds = static_cast<int>(last - first + 1);
  CHECK(std::cmp_greater(committed, 30 * seeds));
  CHECK(terms > 5 * seeds);
  CHECK(snapshots > 0);
  CHECK((wipes > 0 || voters == 1));
}

TEST_CASE("a seed decides all that a quorum does") {
  const auto trace = [] {
    Chaos chaos{3, 99};
    chaos.run(60);
    return chaos.quorum.world.trace();
  };
  CHECK(trace() == trace());
}

}  // namespace
}  // namespace klog::raft
