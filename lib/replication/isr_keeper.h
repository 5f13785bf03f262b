#pragma once

#include <set>
#include <vector>

#include "controller/control_plane.h"
#include "replication/partition.h"

namespace klog::replication {

// Keeps the ISRs of the partitions that this broker leads true: it notices followers that lag or have caught up, and
// asks the controller for the changes, many at a time. One timer serves all, and only while a follower is behind.
// Threads: the loop only.
class IsrKeeper {
 public:
  // Gives null for a partition that this broker does not host.
  using Finder = std::move_only_function<Partition*(metadata::PartitionKey)>;

  IsrKeeper(Runtime runtime, net::AwakeClock& clock, controller::ControlPlane& control, Duration max_lag, Finder find);

  // Proposes a new ISR if one is due. The partition leads.
  void review(Partition& partition);
  // A follower has fallen behind: reviews the partition from time to time until none is.
  void watch(const Partition& partition);

 private:
  using Proposals = std::vector<Leadership::Proposal>;

  Partition* find_leading(metadata::PartitionKey key);
  void review_watched();
  void send();
  void conclude(const Proposals& sent, const Result<controller::AlterPartitions::Response>& response);

  Logger& logger_;
  net::AwakeClock& clock_;
  controller::ControlPlane& control_;
  Duration max_lag_;
  Finder find_;

  std::set<metadata::PartitionKey> watched_;
  Timer review_timer_;
  Proposals unsent_;
  bool calling_ = false;
  Timer send_timer_;
  Lifetime lifetime_;
};

}  // namespace klog::replication
