#include "replication/upkeep.h"

#include <algorithm>
#include <utility>

namespace klog::replication {

Upkeep::Upkeep(log::Log& log, Signal& changed, NodeId self) : log_{log}, changed_{changed}, self_{self} {
  log_.cleaning().order.reset();
  log_.cleaning().follows = true;
  log_.cleaning().cleaned_by_leader = Offset{0};
  log_.watch_upkeep(lifetime_.guard([this] { review(); }));
}

Standing Upkeep::standing() const {
  return {.start = log_.durable_start_offset(),
          .cleaned = log_.cleaning().durable_end,
          .order = finished_order_,
          .order_failed = order_failed_,
          .roll_call = roll_call_};
}

void Upkeep::lead(std::vector<NodeId> replicas) {
  if (replicas == replicas_) return;
  replicas_ = std::move(replicas);
  log_.cleaning().follows = false;
  review();
}

Directions Upkeep::directions() const {
  return {.start = log_.start_offset(),
          .cleaned = log_.cleaning().durable_end,
          .cleaned_everywhere = log_.cleaning().cleaned_everywhere,
          .order = order_,
          .order_end = order_end_,
          .roll_call = roll_call_};
}

void Upkeep::note(NodeId follower, const Standing& standing) {
  if (std::exchange(followers_[follower], standing) == standing) return;
  highest_start_ = std::max(highest_start_, standing.start);
  adopt_start();
  review();
}

void Upkeep::adopt_start() {
  if (highest_start_ <= log_.high_watermark()) log_.set_start_offset(highest_start_);
}

Standing Upkeep::standing_of(NodeId replica) const {
  if (replica == self_) return standing();
  const auto found = followers_.find(replica);
  return found == followers_.end() ? Standing{} : found->second;
}

// That all replicas hold a tombstone is not enough. One that is being rebuilt could copy the deleted record from a
// leader that has not compacted yet, and the rest from a successor that has dropped the tombstone. Once all have
// compacted past it, the record is nowhere to be copied from, and stays so whatever becomes of a replica later.
void Upkeep::review() {
  if (!replicas_.empty()) {
    Offset lowest = standing().cleaned;
    for (const NodeId replica : replicas_) lowest = std::min(lowest, standing_of(replica).cleaned);
    log_.cleaning().cleaned_everywhere = std::max(log_.cleaning().cleaned_everywhere, lowest);
  }
  changed_.notify();
}

std::int64_t Upkeep::order_compaction(Offset end) {
  carry_out(order_ + 1, std::max(end, order_end_));
  changed_.notify();
  return order_;
}

std::int64_t Upkeep::call_roll() {
  ++roll_call_;
  changed_.notify();
  return roll_call_;
}

void Upkeep::follow(const Directions& directions) {
  if (std::exchange(roll_call_, directions.roll_call) != directions.roll_call) changed_.notify();
  // One that is still below the start takes it in one step, when it gets there.
  if (directions.start <= log_.high_watermark()) log_.set_start_offset(directions.start);
  log::Cleaning& cleaning = log_.cleaning();
  cleaning.cleaned_by_leader = directions.cleaned;
  cleaning.cleaned_everywhere = std::max(cleaning.cleaned_everywhere, directions.cleaned_everywhere);
  if (directions.order > order_) carry_out(directions.order, directions.order_end);
}

void Upkeep::carry_out(std::int64_t order, Offset end) {
  order_ = order;
  order_end_ = end;
  log_.order_compaction({.end = end, .done = lifetime_.guard([this, order](const Status& outcome) {
                           finished_order_ = order;
                           order_failed_ = !outcome;
                           changed_.notify();
                         })});
}

}  // namespace klog::replication
