#include "devcluster/faults.h"

#include <algorithm>
#include <csignal>
#include <set>

#include "devcluster/sockets.h"

namespace klog::devcluster {
namespace {

constexpr Duration election_patience = 10s;

// Splits `ids` into those to act on, which run or do not as `running` says, and warnings about the rest.
Result<Effect> choose_victims(const Home& home, const std::vector<NodeId>& ids, bool running) {
  Effect effect;
  effect.status = KLOG_TRY(home.status());
  for (const NodeId id : ids) {
    if (effect.status.runs(id) == running) {
      effect.hit.push_back(id);
    } else if (std::ssize(ids) == 1) {
      effect.warnings.push_back(fmt::format("broker {} is already {}", id, running ? "down" : "running"));
    }
  }
  return effect;
}

// Whether the processes in `effect` were gone within `stop_patience`.
Result<bool> signal_and_wait(const Home& home, Effect& effect, const SignalBrokers& order) {
  const ClusterStatus before = std::move(effect.status);
  KLOG_TRY(home.send(order));
  return poll_until(stop_patience, [&]() -> Result<bool> {
    effect.status = KLOG_TRY(home.status());
    return std::ranges::none_of(
        order.ids, [&](NodeId id) { return before.runs(id) && effect.status.broker(id).pid == before.broker(id).pid; });
  });
}

Result<Effect> kill_victims(const Home& home, Effect effect) {
  const bool gone = KLOG_TRY(signal_and_wait(home, effect, {.ids = effect.hit, .signal = SIGKILL}));
  if (gone) return effect;
  return fail(ErrorCode::request_timed_out, "a broker has not died of SIGKILL", "check whether its disk still answers");
}

}  // namespace

Result<std::vector<NodeId>> resolve_target(const Home& home, const Target& target) {
  const ClusterStatus status = KLOG_TRY(home.status());
  if (std::holds_alternative<AllBrokers>(target)) return status.layout.ids();
  if (const auto* partition = std::get_if<TopicPartition>(&target)) {
    const NodeId leader = KLOG_TRY(find_leader(status, *partition, election_patience));
    return std::vector{leader};
  }
  if (const auto* role = std::get_if<CoordinatorOf>(&target)) {
    const NodeId coordinator = KLOG_TRY(find_coordinator(status, role->group, election_patience));
    return std::vector{coordinator};
  }
  if (std::holds_alternative<ActiveController>(target)) {
    if (const auto controller = find_controller(status, election_patience)) return std::vector{*controller};
    return fail(ErrorCode::not_controller, "no broker is the controller",
                fmt::format("most voters must run; see '{}'", home.command("status")));
  }
  const auto& given = std::get<std::vector<NodeId>>(target);
  const std::set<NodeId> ids{given.begin(), given.end()};
  for (const NodeId id : ids) KLOG_TRY(status.layout.check_has(id));
  return std::vector<NodeId>{ids.begin(), ids.end()};
}

Result<Effect> kill_brokers(const Home& home, const std::vector<NodeId>& ids) {
  Effect effect = KLOG_TRY(choose_victims(home, ids, true));
  return kill_victims(home, std::move(effect));
}

Result<Effect> stop_brokers(const Home& home, const std::vector<NodeId>& ids) {
  Effect effect = KLOG_TRY(choose_victims(home, ids, true));
  const bool gone = KLOG_TRY(signal_and_wait(home, effect, {.ids = effect.hit, .signal = SIGTERM}));
  if (gone) return effect;
  effect.warnings.push_back(fmt::format("a broker did not stop within {} s, and was killed", stop_patience / 1s));
  return kill_victims(home, std::move(effect));
}

Result<Effect> start_brokers(const Home& home, const std::vector<NodeId>& ids) {
  Effect effect = KLOG_TRY(choose_victims(home, ids, false));
  // Whatever took a port in the meantime must not be mistaken for the broker.
  for (const NodeId id : effect.hit) KLOG_TRY(check_can_listen(effect.status.layout.listener_of(id)));
  KLOG_TRY(home.send(StartBrokers{effect.hit}));
  Ready ready = KLOG_TRY(await_ready(home, ids));
  effect.status = std::move(ready.status);
  std::ranges::move(ready.warnings, std::back_inserter(effect.warnings));
  return effect;
}

Result<Effect> restart_brokers(const Home& home, const std::vector<NodeId>& ids) {
  const Effect stopped = KLOG_TRY(stop_brokers(home, ids));
  Effect started = KLOG_TRY(start_brokers(home, ids));
  if (!stopped.hit.empty())
    started.warnings.insert(started.warnings.begin(), stopped.warnings.begin(), stopped.warnings.end());
  return started;
}

}  // namespace klog::devcluster
