#include "broker/handlers/leadership_proof.h"

#include <utility>

namespace klog::broker {
namespace {

constexpr Duration roll_call_patience = 1s;

}  // namespace

LeadershipProof::LeadershipProof(Broker& broker, std::shared_ptr<replication::Partition> led, Callback<bool> done)
    : broker_{broker},
      partition_{std::move(led)},
      epoch_{partition_->leader_epoch()},
      roll_call_{partition_->upkeep().call_roll()},
      done_{std::move(done)},
      on_news_{std::make_shared<Callback<>>([this] { check_.request(); })},
      check_{broker.runtime().clock, [this] { check(); }},
      deadline_{broker.runtime().clock} {
  partition_->changed().subscribe(on_news_);
  deadline_.after(roll_call_patience, [this] { conclude(false); });
  check_.request();
}

// A replica outside the ISR may be elected too, but not while this broker's session lasts.
void LeadershipProof::check() {
  if (verdict_) return;
  if (partition_->check_leader(epoch_) != ErrorCode::none) return conclude(false);
  if (partition_->has_answered(roll_call_)) conclude(broker_.control().in_touch());
}

void LeadershipProof::conclude(bool leads) {
  verdict_ = leads;
  deadline_.cancel();
  std::exchange(done_, nullptr)(leads);
}

}  // namespace klog::broker
