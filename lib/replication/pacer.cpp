#include "replication/pacer.h"

#include <algorithm>
#include <cmath>

namespace klog::replication {

std::optional<std::int64_t> Pacer::allowance(metadata::PartitionKey key, NodeId follower) {
  using Seconds = std::chrono::duration<double>;
  constexpr double plenty = 1e12;
  binding_.clear();
  double least = plenty;
  for (const auto& [throttle, broker] :
       {std::pair{metadata::leader_throttle, config_.node_id}, {metadata::follower_throttle, follower}}) {
    const std::optional<std::int64_t> limit = throttle.limit(image_, config_, key, broker);
    if (!limit) continue;
    Budget& budget = *binding_.emplace_back(&budgets_[broker]);
    const auto rate = static_cast<double>(*limit);
    const Seconds passed = clock_.now() - std::exchange(budget.filled_at, clock_.now());
    budget.bytes = std::min(budget.bytes + rate * passed.count(), rate * Seconds{2 * beat}.count());
    least = std::min(least, budget.bytes);
  }
  return binding_.empty() ? std::nullopt : std::optional{static_cast<std::int64_t>(std::ceil(std::max(least, 0.0)))};
}

void Pacer::spend(std::int64_t bytes) {
  for (Budget* budget : binding_) budget->bytes -= static_cast<double>(bytes);
}

}  // namespace klog::replication
