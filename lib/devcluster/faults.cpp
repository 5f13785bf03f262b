#include "devcluster/faults.h"

#include <algorithm>
#include <csignal>
#include <set>
#include <utility>

#include "base/strings.h"
#include "devcluster/failure_names.h"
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

using BrokerTest = std::function<bool(const BrokerStatus&)>;

// Those of `ids` that run and are not yet `as_asked`, which `state` puts into words.
Result<Effect> choose_running(const Home& home, const std::vector<NodeId>& ids, const BrokerTest& as_asked,
                              std::string_view state) {
  Effect effect;
  effect.status = KLOG_TRY(home.status());
  for (const NodeId id : ids) {
    const bool runs = effect.status.runs(id);
    if (runs && !as_asked(effect.status.broker(id))) {
      effect.hit.push_back(id);
    } else if (std::ssize(ids) == 1) {
      effect.warnings.push_back(fmt::format("broker {} is {}", id, runs ? state : "down"));
    }
  }
  return effect;
}

// A paused broker fetches its faults as soon as it runs again.
bool has_its_faults(const BrokerStatus& broker) { return broker.paused || !broker.has_stale_faults; }

bool is_awake(const BrokerStatus& broker) { return !broker.paused && !broker.has_stale_faults; }

// Gives the order, and waits until each broker that it hits is `done` or down.
Result<Effect> order_and_wait(const Home& home, Effect effect, const Order& order, const BrokerTest& done) {
  KLOG_TRY(home.send(order));
  const bool obeyed = KLOG_TRY(poll_until(stop_patience, [&]() -> Result<bool> {
    effect.status = KLOG_TRY(home.status());
    return std::ranges::all_of(effect.hit,
                               [&](NodeId id) { return !effect.status.runs(id) || done(effect.status.broker(id)); });
  }));
  if (obeyed) return effect;
  return fail(ErrorCode::request_timed_out, fmt::format("a broker has not obeyed within {} s", stop_patience / 1s),
              fmt::format("see '{}' and '{}'", home.command("status"), home.command("logs")));
}

// Waits until `ids` serve clients, and brings `effect` up to date.
Result<Effect> once_ready(const Home& home, Effect effect, const std::vector<NodeId>& ids) {
  Ready ready = KLOG_TRY(await_ready(home, ids));
  effect.status = std::move(ready.status);
  std::ranges::move(ready.warnings, std::back_inserter(effect.warnings));
  return effect;
}

// Brokers that are woken need a moment to be let back in.
Result<Effect> wake_and_wait(const Home& home, Effect effect, const Order& order) {
  std::vector<NodeId> woken = effect.hit;
  std::erase_if(woken, [&](NodeId id) { return !effect.status.runs(id) || effect.status.is_sound(id); });
  effect = KLOG_TRY(order_and_wait(home, std::move(effect), order, is_awake));
  if (woken.empty()) return effect;
  return once_ready(home, std::move(effect), woken);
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
                fmt::format("most voters must run and reach each other; see '{}'", home.command("status")));
  }
  const auto& given = std::get<std::vector<NodeId>>(target);
  const std::set<NodeId> ids{given.begin(), given.end()};
  for (const NodeId id : ids) KLOG_TRY(status.layout.check_has(id));
  return std::vector<NodeId>{ids.begin(), ids.end()};
}

Status check_running(const Home& home, const std::vector<NodeId>& ids) {
  const ClusterStatus status = KLOG_TRY(home.status());
  for (const NodeId id : ids) {
    if (status.runs(id)) continue;
    return fail(ErrorCode::broker_not_available, fmt::format("broker {} is down, so no fault was set", id),
                fmt::format("run '{}' first", home.command(fmt::format("start {}", id))));
  }
  return {};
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

Result<Effect> spawn_brokers(const Home& home, const std::vector<NodeId>& ids) {
  Effect effect = KLOG_TRY(choose_victims(home, ids, false));
  // Whatever took a port in the meantime must not be mistaken for the broker.
  for (const NodeId id : effect.hit) KLOG_TRY(check_can_listen(effect.status.layout.listener_of(id)));
  effect.status = KLOG_TRY(home.send(StartBrokers{effect.hit}));
  return effect;
}

Result<Effect> start_brokers(const Home& home, const std::vector<NodeId>& ids) {
  Effect effect = KLOG_TRY(spawn_brokers(home, ids));
  return once_ready(home, std::move(effect), ids);
}

Result<Effect> restart_brokers(const Home& home, const std::vector<NodeId>& ids) {
  const Effect stopped = KLOG_TRY(stop_brokers(home, ids));
  Effect started = KLOG_TRY(start_brokers(home, ids));
  if (!stopped.hit.empty())
    started.warnings.insert(started.warnings.begin(), stopped.warnings.begin(), stopped.warnings.end());
  return started;
}

Result<Effect> cut_power(const Home& home, const std::vector<NodeId>& ids) {
  Effect effect;
  effect.status = KLOG_TRY(home.status());
  std::ranges::copy_if(ids, std::back_inserter(effect.hit),
                       [&](NodeId id) { return !effect.status.broker(id).lost_power; });
  if (effect.hit.empty() && std::ssize(ids) == 1)
    effect.warnings.push_back(fmt::format("broker {} is already without power", ids.front()));
  const ClusterStatus before = effect.status;
  const CutPower order{effect.hit};
  const auto is_successor = [&](const BrokerStatus& broker) { return broker.pid != before.broker(broker.id).pid; };
  effect = KLOG_TRY(order_and_wait(home, std::move(effect), order, is_successor));
  for (const NodeId id : effect.hit) {
    const BrokerStatus& broker = effect.status.broker(id);
    if (!broker.pid && !broker.lost_power)
      return fail(ErrorCode::io_error, fmt::format("broker {} {}", id, broker.ending));
  }
  return effect;
}

Result<Effect> pause_brokers(const Home& home, const std::vector<NodeId>& ids) {
  Effect effect = KLOG_TRY(choose_running(home, ids, &BrokerStatus::paused, "already paused"));
  const SignalBrokers order{.ids = effect.hit, .signal = SIGSTOP};
  return order_and_wait(home, std::move(effect), order, &BrokerStatus::paused);
}

Result<Effect> resume_brokers(const Home& home, const std::vector<NodeId>& ids) {
  Effect effect = KLOG_TRY(choose_running(home, ids, std::not_fn(&BrokerStatus::paused), "not paused"));
  const SignalBrokers order{.ids = effect.hit, .signal = SIGCONT};
  return wake_and_wait(home, std::move(effect), order);
}

Result<Effect> thaw_brokers(const Home& home, const std::vector<NodeId>& ids) {
  // Also those that do not count as paused, as one may have yet to act on its SIGSTOP.
  return order_and_wait(home, {.hit = ids}, SignalBrokers{.ids = ids, .signal = SIGCONT}, is_awake);
}

Result<Effect> isolate_brokers(const Home& home, const std::vector<NodeId>& ids) {
  Effect effect = KLOG_TRY(choose_running(home, ids, &BrokerStatus::isolated, "already isolated"));
  const Impair order{.ids = effect.hit, .isolate = true};
  return order_and_wait(home, std::move(effect), order, has_its_faults);
}

Result<Effect> slow_brokers(const Home& home, const std::vector<NodeId>& ids, Duration delay) {
  const auto is_as_slow = [&](const BrokerStatus& broker) { return broker.delay == delay; };
  Effect effect = KLOG_TRY(choose_running(home, ids, is_as_slow, "already that slow"));
  const Impair order{.ids = effect.hit, .delay = delay};
  return order_and_wait(home, std::move(effect), order, has_its_faults);
}

Result<Effect> heal_brokers(const Home& home, const std::vector<NodeId>& ids) {
  Effect effect;
  effect.status = KLOG_TRY(home.status());
  std::ranges::copy_if(ids, std::back_inserter(effect.hit), [&](NodeId id) { return effect.status.has_fault(id); });
  for (const NodeId id : ids) {
    if (effect.status.runs(id)) continue;
    effect.warnings.push_back(fmt::format("broker {} stays down until '{}'", id, home.command("start --all")));
  }
  const Heal order{effect.hit};
  return wake_and_wait(home, std::move(effect), order);
}

Result<Effect> fail_requests(const Home& home, FailureRule rule) {
  Effect effect;
  effect.status = KLOG_TRY(home.status());
  effect.hit = rule.brokers = effect.status.layout.ids();
  if (rule.topic && lacks_topic(effect.status, *rule.topic)) {
    effect.warnings.push_back(
        fmt::format("there is no topic {} yet; the rule holds for any request that names it", quote(*rule.topic)));
  }
  if (rule.error && !is_known_error(*rule.error)) {
    effect.warnings.push_back(
        fmt::format("{} is not an error that klog knows; it is sent as it is", std::to_underlying(*rule.error)));
  }
  return order_and_wait(home, std::move(effect), rule, has_its_faults);
}

}  // namespace klog::devcluster
