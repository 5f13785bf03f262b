#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "broker/broker.h"
#include "replication/partition.h"

namespace klog::broker {

// A request that waits until the live replicas of some partitions have all done something. A replica is live while its
// broker is not fenced. The connection owns the watch, so a client that leaves takes it along.
// Threads: the loop only.
class ReplicaWatch {
 public:
  using Standings = std::map<NodeId, replication::Standing>;
  struct Wait {
    std::shared_ptr<replication::Partition> partition;  // Led by this broker.
    std::function<bool(const replication::Standing&)> has_done;
    // Fails with `not_leader_or_follower` or `request_timed_out`.
    std::function<void(const Result<Standings>&)> conclude;
  };

  // Calls `answer` after every `conclude`, perhaps at once. That must own `responder`.
  static void start(Broker& broker, std::vector<Wait> waits, Duration timeout, net::Responder& responder,
                    Callback<> answer);

  ReplicaWatch(Broker& broker, Callback<> answer);

 private:
  struct Pending {
    Wait wait;
    Epoch epoch;
  };

  void check();
  bool try_conclude(const Pending& pending) const;

  Broker& broker_;
  Callback<> answer_;
  std::vector<Pending> pending_;
  bool expired_ = false;
  replication::Signal::Subscriber on_news_;
  Deferred check_;
  Timer deadline_, next_check_;
};

}  // namespace klog::broker
