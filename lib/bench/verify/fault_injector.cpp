#include "bench/verify/fault_injector.h"

#include <utility>

#include "base/units.h"
#include "devcluster/faults.h"
#include "devcluster/logs.h"

namespace klog::bench {
namespace {

constexpr Duration recovery_patience = 2min;

Result<devcluster::Effect> inflict(const devcluster::Home& home, const Strike& strike, const std::vector<NodeId>& ids) {
  switch (strike.fault) {
    case Fault::kill:
    case Fault::kill_all:
      return devcluster::kill_brokers(home, ids);
    case Fault::stop:
      return devcluster::stop_brokers(home, ids);
    case Fault::pause:
      return devcluster::pause_brokers(home, ids);
    case Fault::isolate:
      return devcluster::isolate_brokers(home, ids);
    case Fault::slow:
      return devcluster::slow_brokers(home, ids, strike.delay);
    case Fault::power_cut:
    case Fault::power_cut_all:
      return devcluster::cut_power(home, ids);
  }
  std::unreachable();
}

bool ends_process(Fault fault) { return fault != Fault::pause && fault != Fault::isolate && fault != Fault::slow; }

}  // namespace

Result<FaultInjector> FaultInjector::of(std::string_view name) {
  devcluster::Home home = KLOG_TRY(devcluster::Home::of(name));
  const devcluster::ClusterStatus status = KLOG_TRY(home.status());
  for (const NodeId id : status.layout.ids()) {
    const bool runs = status.runs(id);
    if (runs && !status.has_fault(id)) continue;
    return fail(
        ErrorCode::broker_not_available,
        fmt::format("broker {} {}, and the cluster must be whole at the start", id, runs ? "has a fault" : "is down"),
        fmt::format("run '{}'", home.command(runs ? "heal" : "start --all")));
  }
  return FaultInjector{std::move(home), status.layout.ids()};
}

Result<std::vector<std::string>> FaultInjector::strike(const Strike& strike) {
  KLOG_TRY(note_crashes());
  const std::vector<NodeId> ids = strike.broker ? std::vector{*strike.broker} : ids_;
  const Result<devcluster::Effect> effect = inflict(home_, strike, ids);
  if (ends_process(strike.fault)) {
    const devcluster::ClusterStatus status = KLOG_TRY(home_.status());
    for (const NodeId id : ids) {
      // One that fails on its way out has crashed. After a strike that went wrong, the broker is not to blame.
      const bool crashed = effect && status.broker(id).state == devcluster::BrokerState::failed;
      if (!status.runs(id) && !crashed) down_[id] = status.broker(id).ending;
    }
  }
  if (!effect) return fail(effect.error());
  return effect->warnings;
}

Status FaultInjector::heal() {
  KLOG_TRY(note_crashes());
  const Status revived = revive_all();
  const Status noted = note_crashes();
  return revived ? noted : revived;
}

Status FaultInjector::revive_all() {
  const Result<devcluster::Effect> healed = devcluster::heal_brokers(home_, ids_);  // Starting is worth a try anyway.
  KLOG_TRY(note_crashes());  // Starting would cover up one that died of being woken.
  std::vector<std::string> missing = KLOG_TRY(devcluster::start_brokers(home_, ids_)).warnings;
  down_.clear();
  if (!healed) return fail(healed.error());
  const bool whole = KLOG_TRY(devcluster::poll_until(recovery_patience, [&]() -> Result<bool> {
    if (!missing.empty()) missing = KLOG_TRY(devcluster::await_ready(home_, ids_)).warnings;
    return missing.empty();
  }));
  if (whole) return {};
  return fail(ErrorCode::request_timed_out, fmt::format("the cluster has not recovered {} after its faults ended: {}",
                                                        format_duration(recovery_patience), missing.front()));
}

Status FaultInjector::note_crashes() {
  const devcluster::ClusterStatus status = KLOG_TRY(home_.status());
  for (const NodeId id : ids_) {
    if (status.runs(id)) continue;
    const std::string& ending = status.broker(id).ending;
    if (std::exchange(down_[id], ending) == ending) continue;
    crashes_.push_back(
        fmt::format("broker {} {}; its log ends with: {}", id, ending, devcluster::last_words(status.layout, id)));
  }
  return {};
}

}  // namespace klog::bench
