#include "broker/handlers/replica_watch.h"

#include <utility>

namespace klog::broker {
namespace {

// A partition hears nothing when a broker outside its ISR is fenced.
constexpr Duration liveness_check_interval = 200ms;

}  // namespace

ReplicaWatch::ReplicaWatch(Broker& broker, Callback<> answer)
    : broker_{broker},
      answer_{std::move(answer)},
      on_news_{std::make_shared<Callback<>>([this] { check_.request(); })},
      check_{broker.runtime().clock, [this] { check(); }},
      deadline_{broker.runtime().clock},
      next_check_{broker.runtime().clock} {}

void ReplicaWatch::start(Broker& broker, std::vector<Wait> waits, Duration timeout, net::Responder& responder,
                         Callback<> answer) {
  const auto watch = std::make_shared<ReplicaWatch>(broker, std::move(answer));
  for (Wait& wait : waits) {
    wait.partition->changed().subscribe(watch->on_news_);
    const Epoch epoch = wait.partition->leader_epoch();
    watch->pending_.push_back({std::move(wait), epoch});
  }
  watch->check();
  if (!watch->answer_) return;
  watch->deadline_.after(timeout, [&self = *watch] {
    self.expired_ = true;
    self.check();
  });
  responder.adopt(watch);
}

void ReplicaWatch::check() {
  if (!answer_) return;
  std::erase_if(pending_, [this](const Pending& pending) { return try_conclude(pending); });
  if (pending_.empty()) return std::exchange(answer_, nullptr)();
  next_check_.after(liveness_check_interval, [this] { check(); });
}

bool ReplicaWatch::try_conclude(const Pending& pending) const {
  const auto& [partition, has_done, conclude] = pending.wait;
  if (partition->check_leader(pending.epoch) != ErrorCode::none) {
    conclude(fail(ErrorCode::not_leader_or_follower));
    return true;
  }
  Standings standings;
  for (const NodeId replica : partition->upkeep().replicas()) {
    const metadata::Broker* host = broker_.image().broker(replica);
    if (replica != broker_.id() && (host == nullptr || host->fenced)) continue;
    if (has_done(standings[replica] = partition->upkeep().standing_of(replica))) continue;
    if (expired_) conclude(fail(ErrorCode::request_timed_out, fmt::format("broker {} is not done yet", replica)));
    return expired_;
  }
  conclude(standings);
  return true;
}

}  // namespace klog::broker
