#include "bench/verify/schedule.h"

#include <algorithm>
#include <utility>

#include <fmt/ranges.h>

#include "base/assert.h"
#include "base/strings.h"

namespace klog::bench {
namespace {

bool hits_all(Fault fault) { return fault == Fault::kill_all || fault == Fault::power_cut_all; }

}  // namespace

std::string_view name_of(Fault fault) { return fault_names[std::to_underlying(fault)]; }

Result<Faults> parse_faults(std::string_view list) {
  const std::string fix = fmt::format("choose among {}", fmt::join(fault_names, ", "));
  Faults faults;
  for (const std::string_view word : split_list(list)) {
    const auto* const found = std::ranges::find(fault_names, word);
    if (found == fault_names.end()) return fail(ErrorCode::invalid_usage, quote(word) + " is no kind of fault", fix);
    faults.insert(static_cast<Fault>(found - fault_names.begin()));
  }
  if (faults.empty()) return fail(ErrorCode::invalid_usage, "no kind of fault is named", fix);
  return faults;
}

Status check_survivable(Fault fault, const std::vector<Durability>& topics) {
  if (fault != Fault::power_cut && fault != Fault::power_cut_all) return {};
  for (const Durability& topic : topics) {
    if (topic.synced || (fault == Fault::power_cut && topic.copies > 1)) continue;
    const std::string sync = topic.topic.starts_with("__")
                                 ? fmt::format("run 'klog topics alter {} -c flush.messages=1'", topic.topic)
                                 : "pass -c flush.messages=1 (for a --topic that exists, to 'klog topics alter')";
    return fail(
        ErrorCode::invalid_usage,
        fmt::format("topic {} is not promised to survive {}", quote(topic.topic), name_of(fault)),
        fmt::format("{}{}, or start the dev cluster with --set log.flush.interval.messages=1, "
                    "which covers the internal topics too",
                    fault == Fault::power_cut ? "give it two replicas and min.insync.replicas=2, or " : "", sync));
  }
  return {};
}

Schedule::Schedule(std::uint64_t seed, Faults kinds, Shape shape)
    : random_{seed}, kinds_{std::move(kinds)}, shape_{shape} {
  KLOG_ASSERT(!kinds_.empty());
}

Round Schedule::next() {
  if (deck_.empty()) {
    deck_.assign(kinds_.begin(), kinds_.end());
    random_.shuffle(deck_);
  }
  const Fault first = deck_.back();
  deck_.pop_back();
  const std::int64_t victim = random_.between(1, shape_.brokers);
  Round round{.calm = from_millis(random_.between(200, 2'000)), .strikes = {draw(first, static_cast<NodeId>(victim))}};
  if (hits_all(first) || shape_.brokers == 1 || !random_.one_in(3)) return round;

  const Fault second = random_.pick(kinds_);
  // Two copies outlast one power cut. Only what outlasts them all is sure to outlast two.
  if (first == Fault::power_cut && second == first && !kinds_.contains(Fault::power_cut_all)) return round;
  const std::int64_t other = (victim + random_.between(0, shape_.brokers - 2)) % shape_.brokers + 1;
  round.strikes.push_back(draw(second, static_cast<NodeId>(other)));
  return round;
}

Strike Schedule::draw(Fault fault, NodeId broker) {
  Strike strike{.fault = fault, .hold = from_millis(random_.between(0, 2'000))};
  if (!hits_all(fault)) strike.broker = broker;
  if (fault == Fault::slow) strike.delay = from_millis(random_.between(20, 500));
  const bool silences = fault == Fault::pause || fault == Fault::isolate;
  if (silences && !random_.one_in(3)) strike.hold += shape_.session_timeout + 1s;
  return strike;
}

}  // namespace klog::bench
