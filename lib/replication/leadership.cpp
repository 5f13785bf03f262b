#include "replication/leadership.h"

#include <algorithm>

namespace klog::replication {

Leadership::Leadership(metadata::PartitionKey key, const metadata::Partition& state, Offset end, Instant now)
    : key_{key}, epoch_start_{end}, end_{end} {
  update(state, now);
}

bool Leadership::has_enough_replicas(std::int32_t min_insync_replicas) const {
  return std::ssize(state_.isr) >= std::min<std::ptrdiff_t>(min_insync_replicas, state_.replication_factor());
}

bool Leadership::awaits_followers() const {
  return std::ranges::any_of(followers_, [&](const Follower& each) { return each.goal && may_be_in_isr(each.node); });
}

void Leadership::update(const metadata::Partition& state, Instant now) {
  state_ = state;
  if (in_flight_ && in_flight_->partition_epoch < state.epoch) in_flight_.reset();
  std::erase_if(followers_, [&](const Follower& each) { return !metadata::contains(state.replicas, each.node); });
  for (const NodeId node : state.replicas) {
    if (node == state.leader || std::ranges::count(followers_, node, &Follower::node) > 0) continue;
    followers_.push_back({.node = node, .goal = Goal{end_, now}});
  }
}

bool Leadership::appended(Offset end, Instant now) {
  end_ = end;
  bool fell_behind = false;
  for (Follower& follower : followers_) {
    if (follower.goal) continue;
    follower.goal = Goal{end, now};
    fell_behind = true;
  }
  return fell_behind;
}

void Leadership::follower_holds(NodeId node, BrokerEpoch run, Offset held, Instant now) {
  const auto follower = std::ranges::find(followers_, node, &Follower::node);
  if (follower == followers_.end() || run < follower->run) return;
  follower->run = run;
  follower->held = held;
  if (held >= end_) {
    follower->goal.reset();
  } else if (!follower->goal || held >= follower->goal->offset) {
    follower->goal = Goal{end_, now};
  }
}

std::optional<Offset> Leadership::commit_limit(Offset held, std::int32_t min_insync_replicas) const {
  if (!has_enough_replicas(min_insync_replicas)) return std::nullopt;
  for (const Follower& follower : followers_) {
    if (!may_be_in_isr(follower.node)) continue;
    if (!follower.held) return std::nullopt;
    held = std::min(held, *follower.held);
  }
  return held;
}

std::optional<Leadership::Proposal> Leadership::propose(const metadata::Image& image, Offset high_watermark,
                                                        Instant now, Duration max_lag) {
  const auto belongs = [&](const Follower& follower) {
    if (follower.goal && now - follower.goal->set_at > max_lag) return false;
    return is_in_sync(follower.node) || may_join(follower, image, high_watermark);
  };
  const auto is_misplaced = [&](const Follower& follower) { return belongs(follower) != is_in_sync(follower.node); };
  if (in_flight_ || std::ranges::none_of(followers_, is_misplaced)) return std::nullopt;

  Proposal proposal{.key = key_, .leader_epoch = epoch(), .partition_epoch = state_.epoch};
  for (const NodeId node : state_.replicas) {
    const auto follower = std::ranges::find(followers_, node, &Follower::node);
    if (follower == followers_.end()) {
      proposal.isr.push_back({.id = node, .epoch = none_of<BrokerEpoch>});  // The leader.
    } else if (belongs(*follower)) {
      proposal.isr.push_back({.id = node, .epoch = follower->run});
    }
  }
  return in_flight_ = std::move(proposal);
}

void Leadership::settled(const Proposal& proposal) {
  if (in_flight_ && in_flight_->partition_epoch == proposal.partition_epoch) in_flight_.reset();
}

// While a change is in flight the controller may elect from the old ISR or from the new, so both must hold a record.
bool Leadership::may_be_in_isr(NodeId node) const {
  using Member = controller::AlterPartitions::Member;
  return is_in_sync(node) || (in_flight_ && std::ranges::count(in_flight_->isr, node, &Member::id) > 0);
}

// The high watermark of a new leader can trail what its predecessor committed, but the start of its epoch cannot.
bool Leadership::may_join(const Follower& follower, const metadata::Image& image, Offset high_watermark) const {
  if (!follower.held || *follower.held < std::max(high_watermark, epoch_start_)) return false;
  const metadata::Broker* broker = image.broker(follower.node);
  return broker != nullptr && broker->active() && broker->epoch == follower.run;
}

}  // namespace klog::replication
