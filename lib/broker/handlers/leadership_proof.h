#pragma once

#include <memory>
#include <optional>

#include "broker/broker.h"
#include "replication/partition.h"

namespace klog::broker {

// Finds out, by a roll call, whether this broker still leads a partition.
//
// A client that is ahead of the log may have been with a successor that this broker has not heard of yet. If it is told
// that its offset is out of range, or that its sequence has a gap, it takes that for lost data. So those answers wait
// for this proof, as does the answer that no record is as late as some time.
// Threads: the loop only.
class LeadershipProof {
 public:
  // Calls `done` once there is a verdict, within a second. The call may destroy the proof.
  LeadershipProof(Broker& broker, std::shared_ptr<replication::Partition> led, Callback<bool> done);

  // Silence counts as no.
  std::optional<bool> verdict() const { return verdict_; }

 private:
  void check();
  void conclude(bool leads);

  Broker& broker_;
  std::shared_ptr<replication::Partition> partition_;
  Epoch epoch_;
  std::int64_t roll_call_;
  Callback<bool> done_;
  std::optional<bool> verdict_;
  replication::Signal::Subscriber on_news_;
  Deferred check_;
  Timer deadline_;
};

}  // namespace klog::broker
