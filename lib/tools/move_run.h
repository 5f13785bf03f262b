// Carries a MovePlan out, with Kafka's requests and throttles. The cluster does the work, so it goes on if this ends.
#pragma once

#include <atomic>

#include "client/blocking.h"
#include "text/progress.h"
#include "tools/move_plan.h"

namespace klog::tools {

Result<MovePlan> moves_under_way(client::BlockingAdmin& admin);

// `throttle` is in bytes a second, for each broker that sends or receives.
Status start_moves(client::BlockingAdmin& admin, const MovePlan& plan, std::optional<std::int64_t> throttle);
Status cancel_moves(client::BlockingAdmin& admin, const MovePlan& plan);
// Of all topics and live brokers, unless something still moves.
Status lift_throttles(client::BlockingAdmin& admin);

// Waits until none of a plan's partitions moves, and gives each to its preferred leader.
class MoveWatch {
 public:
  // With `measures`, it asks the brokers how far they are.
  MoveWatch(client::BlockingAdmin& admin, const MovePlan& plan, bool measures)
      : admin_{admin}, plan_{plan}, measures_{measures} {}

  // Fails if one has ended elsewhere, as when it was cancelled.
  Status run();
  // Threads: any.
  text::Reading progress() const {
    return {"Moving", copied_, text::fraction_of(copied_, total_), /*counts_bytes=*/true};
  }

 private:
  void measure(const client::Moves& moving);
  Status check_arrival();

  client::BlockingAdmin& admin_;
  const MovePlan& plan_;
  bool measures_;
  std::atomic<std::int64_t> copied_ = 0, total_ = 1;
};

}  // namespace klog::tools
