#pragma once

#include "bench/verify/schedule.h"
#include "devcluster/home.h"

namespace klog::bench {

// Does a schedule's faults to a dev cluster, and undoes them. Each call blocks until its effect holds.
class Saboteur {
 public:
  // Fails unless all brokers run and are free of faults, so that healing leaves the cluster as it was found.
  static Result<Saboteur> of(std::string_view name);

  int brokers() const { return static_cast<int>(ids_.size()); }

  Status strike(const Strike& strike);
  // Returns when all brokers run and all replicas are in sync.
  Status heal();

  // Words for each time that heal() found a broker down which no strike had hit.
  const std::vector<std::string>& crashes() const { return crashes_; }

 private:
  Saboteur(devcluster::Home home, std::vector<NodeId> ids) : home_{std::move(home)}, ids_{std::move(ids)} {}

  Status note_crashes();

  devcluster::Home home_;
  std::vector<NodeId> ids_;
  std::set<NodeId> down_;  // For a reason that is known.
  std::vector<std::string> crashes_;
};

}  // namespace klog::bench
