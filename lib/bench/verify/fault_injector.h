#pragma once

#include <map>

#include "bench/verify/schedule.h"
#include "devcluster/home.h"

namespace klog::bench {

// Does a schedule's faults to a dev cluster, and undoes them. Each call blocks until its effect holds.
class FaultInjector {
 public:
  // Fails unless all brokers run and are free of faults, so that healing leaves the cluster as it was found.
  static Result<FaultInjector> of(std::string_view name);

  int brokers() const { return static_cast<int>(ids_.size()); }

  // Gives warnings, as of a broker that would not stop and was killed.
  Result<std::vector<std::string>> strike(const Strike& strike);
  // Returns when all brokers run and all replicas are in sync.
  Status heal();

  // Looks for brokers that are down though no strike has ended them. strike() and heal() do so too.
  Status note_crashes();
  // Words for each such time.
  const std::vector<std::string>& crashes() const { return crashes_; }

 private:
  FaultInjector(devcluster::Home home, std::vector<NodeId> ids) : home_{std::move(home)}, ids_{std::move(ids)} {}

  Status revive_all();

  devcluster::Home home_;
  std::vector<NodeId> ids_;
  std::map<NodeId, std::string> down_;  // How each ended that is accounted for.
  std::vector<std::string> crashes_;
};

}  // namespace klog::bench
