#include "bench/verify/schedule.h"

#include "support/test.h"

namespace klog::bench {
namespace {

std::vector<Round> rounds_of(std::uint64_t seed, const Faults& kinds, std::size_t count) {
  Schedule schedule{seed, kinds, {.brokers = 3, .session_timeout = 9s}};
  std::vector<Round> rounds(count);
  for (Round& round : rounds) round = schedule.next();
  return rounds;
}

TEST_CASE("a seed gives one schedule, in which every chosen kind comes soon") {
  const Faults kinds = parse_faults("kill, isolate,slow,kill-all").value();
  CHECK(rounds_of(1, kinds, 50) == rounds_of(1, kinds, 50));
  CHECK(rounds_of(1, kinds, 50) != rounds_of(2, kinds, 50));
  Faults seen;
  for (const Round& round : rounds_of(1, kinds, kinds.size())) {
    for (const Strike& strike : round.strikes) seen.insert(strike.fault);
  }
  CHECK(seen == kinds);
}

TEST_CASE("faults overlap on different brokers, but two power cuts only if all could be cut") {
  for (const Round& round : rounds_of(1, {Fault::power_cut}, 200)) CHECK(round.strikes.size() == 1);
  int overlaps = 0;
  for (const Round& round : rounds_of(1, {Fault::power_cut, Fault::power_cut_all}, 200)) {
    if (round.strikes.size() < 2) continue;
    CHECK(round.strikes[0].broker != round.strikes[1].broker);
    overlaps += round.strikes[1].fault == Fault::power_cut;
  }
  CHECK(overlaps > 0);
}

TEST_CASE("a power cut needs a promise from every topic") {
  const Durability lone{"lone"}, copied{"copied", 2}, synced{"synced", 1, true};
  CHECK(check_survivable(Fault::kill_all, {lone}));
  CHECK(check_survivable(Fault::power_cut, {copied, synced}));
  CHECK(!check_survivable(Fault::power_cut, {copied, lone}));
  CHECK(check_survivable(Fault::power_cut_all, {synced}));
  CHECK(check_survivable(Fault::power_cut_all, {synced, copied}).error().cause.contains("'copied'"));
}

}  // namespace
}  // namespace klog::bench
