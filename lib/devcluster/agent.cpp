#include "devcluster/agent.h"

#include <algorithm>

#include "broker/witness.h"
#include "runtime/posix/process.h"

namespace klog::devcluster {
namespace {

constexpr Duration write_back_delay = 5s;  // ext4 commits as often.

}  // namespace

Result<std::unique_ptr<Agent>> Agent::if_supervised() {
  const std::string path = posix::environment_variable(supervisor_variable);
  if (path.empty()) return nullptr;
  const Home home = Home::at(path);
  const ClusterStatus status = KLOG_TRY(home.send(Report{}));
  for (const BrokerStatus& broker : status.brokers) {
    if (broker.pid == ::getpid()) return std::unique_ptr<Agent>{new Agent{home, status.layout, broker.id}};
  }
  return nullptr;
}

Runtime Agent::attach(EventLoop& loop) {
  const Runtime plain = loop.runtime();
  clock_ = &plain.clock;
  plain.logger.set_event_sink(*this);
  network_.emplace(plain.network, plain.clock, layout_.peer_listener_of(id_).port);
  const auto write_back = [this, plain] {
    plain.workers.submit(Workers::Lane::disk, [this] { disk_->write_back(); }, [] {});
  };
  disk_.emplace(layout_.unsynced_of(id_), [&loop, plain, write_back] {
    loop.post([plain, write_back] { plain.clock.set_alarm(plain.clock.now() + write_back_delay, write_back); });
  });
  loop.on_signal(faults_changed, [this, plain] { fetch_faults(plain); });
  fetch_faults(plain);
  return {.clock = plain.clock,
          .network = *network_,
          .disk = *disk_,
          .workers = plain.workers,
          .random = plain.random,
          .logger = plain.logger};
}

void Agent::take(Event event) {
  if (folder_.is_idle()) await_end_of_period();
  if (folder_.admit(event)) events_.write(clock_->wall_time(), id_, event);
}

void Agent::await_end_of_period() {
  clock_->set_alarm(clock_->now() + EventFolder::period, [this] {
    for (const Event& count : folder_.end_period()) events_.write(clock_->wall_time(), id_, count);
    if (!folder_.is_idle()) await_end_of_period();
  });
}

// It blocks the loop, so the supervisor may count the faults as in effect once it has answered.
void Agent::fetch_faults(Runtime runtime) {
  const Result<ClusterStatus> status = home_.send(FetchFaults{id_});
  if (!status) {
    runtime.logger.warn("cannot learn this broker's faults: {}", status.error());
    runtime.clock.set_alarm(runtime.clock.now() + 1s, [this, runtime] { fetch_faults(runtime); });
    return;
  }
  network_->set_faults(status->broker(id_).isolated, status->broker(id_).delay);
  take_failures(*status);
}

void Agent::take_failures(const ClusterStatus& status) {
  failures_ = status.failures;
  std::erase_if(failures_, [&](const FailureRule& rule) { return !rule.covers(id_) || rule.remaining == 0; });
}

bool Agent::aims_at(const protocol::RequestHeader& header) const {
  const auto matches = [&](const FailureRule& rule) { return rule.api_key == header.api_key; };
  return std::ranges::any_of(failures_, matches) && header.client_id != broker::probe_client_id;
}

std::optional<broker::Failure> Agent::strike(std::int16_t api_key, const Fits& fits) {
  for (const FailureRule& rule : std::vector{failures_}) {
    broker::Failure failure{.topic = rule.topic, .error = rule.error};
    if (rule.api_key != api_key || !fits(failure)) continue;
    if (rule.remaining) {
      // The count is of the whole cluster, so the supervisor keeps it.
      const Result<ClusterStatus> status = home_.send(ClaimFailure{rule.number});
      if (!status) continue;
      take_failures(*status);
      if (std::ranges::count(status->failures, rule.number, &FailureRule::number) == 0) continue;
    }
    return failure;
  }
  return std::nullopt;
}

}  // namespace klog::devcluster
