#pragma once

#include <map>

#include "metadata/throttle.h"
#include "runtime/clock.h"

namespace klog::replication {

// Holds what a leader sends to followers outside the ISR to the throttles that operators have set.
// Threads: the loop only. All that it is given must outlive it.
class Pacer {
 public:
  // A follower that had to wait asks again after this.
  static constexpr Duration beat = 50ms;

  Pacer(Clock& clock, const config::BrokerConfig& config, const metadata::Image& image)
      : clock_{clock}, config_{config}, image_{image} {}

  // How many bytes may go now, if any throttle binds. A batch that is larger may go too, unless it is 0.
  std::optional<std::int64_t> allowance(metadata::PartitionKey key, NodeId follower);
  // Follows allowance().
  void spend(std::int64_t bytes);

 private:
  struct Budget {
    double bytes = 0;  // Negative after a large batch.
    Instant filled_at;
  };

  Clock& clock_;
  const config::BrokerConfig& config_;
  const metadata::Image& image_;
  std::map<NodeId, Budget> budgets_;  // This broker's as a leader, and each follower's.
  std::vector<Budget*> binding_;
};

}  // namespace klog::replication
