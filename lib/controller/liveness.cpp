#include "controller/liveness.h"

#include <algorithm>

namespace klog::controller {
namespace {

// A dying process may close its links before its port, so one probe is not enough.
constexpr Duration first_probe_wait = 2ms;
constexpr Duration longest_probe_wait = 1s;

}  // namespace

Liveness::Liveness(Runtime runtime, Duration timeout, Callback<NodeId, std::string_view> on_dead)
    : runtime_{runtime}, timeout_{timeout}, on_dead_{std::move(on_dead)}, awake_{runtime.clock, timeout / 4} {}

void Liveness::inherit(const metadata::Broker& broker) {
  renew(broker);
  probe(broker.id, first_probe_wait);
}

void Liveness::heard(const metadata::Broker& broker, LinkId link) {
  Session& session = renew(broker);
  session.link = link;
  session.probe_timer.cancel();
  session.probes.cancel();
}

void Liveness::link_closed(NodeId node, LinkId link) {
  if (link_of(node) != link) return;
  sessions_.at(node).link.reset();
  probe(node, first_probe_wait);
}

void Liveness::doubt(NodeId node) {
  if (link_of(node)) probe(node, first_probe_wait);
}

std::optional<LinkId> Liveness::link_of(NodeId node) const {
  const auto found = sessions_.find(node);
  return found == sessions_.end() ? std::nullopt : found->second.link;
}

Liveness::Session& Liveness::renew(const metadata::Broker& broker) {
  Session& session = sessions_.try_emplace(broker.id, runtime_.clock).first->second;
  session.peer_address = broker.peer_address;
  session.deadline = awake_.now() + timeout_;
  session.silence_timer.after(timeout_, [this, node = broker.id] { judge_silence(node); });
  return session;
}

void Liveness::judge_silence(NodeId node) {
  Session& session = sessions_.at(node);
  const Duration left = awake_.until(session.deadline);
  if (left > Duration{}) return session.silence_timer.after(left, [this, node] { judge_silence(node); });
  on_dead_(node, fmt::format("it has been silent for {} ms", to_millis(timeout_)));
}

// A connect that hangs holds up the next probe, which is as well: its host is silent, and the timeout judges that.
void Liveness::probe(NodeId node, Duration next_wait) {
  Session& session = sessions_.at(node);
  const auto judge = [this, node, next_wait](const Result<std::unique_ptr<Connection>>& connection) {
    if (!connection && connection.error().code == ErrorCode::connection_refused) {
      return on_dead_(node, "its process has ended");
    }
    sessions_.at(node).probe_timer.after(
        next_wait, [this, node, next_wait] { probe(node, std::min(2 * next_wait, longest_probe_wait)); });
  };
  runtime_.network.connect(session.peer_address, session.probes.guard(judge));
}

}  // namespace klog::controller
