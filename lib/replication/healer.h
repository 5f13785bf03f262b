#pragma once

#include <functional>
#include <map>

#include "controller/control_plane.h"
#include "log/store.h"
#include "replication/partition.h"

namespace klog::replication {

// Deals with the damage that the Store finds. docs/reliability.md describes the steps.
//
// A replica gives up its files only after the controller has stopped counting on it, and the controller does that only
// while another can take its place. Until then the replica serves what is sound. The files are deleted only once one
// leader that had all that is committed has supplied it again.
// Threads: the loop only.
class Healer {
 public:
  // What these refer to outlives it.
  struct Parts {
    Runtime runtime;
    NodeId self;
    controller::ControlPlane& control;
    log::Store& store;
    std::function<Partition*(metadata::PartitionKey)> find;
    std::function<bool(metadata::PartitionKey)> may_lose_records;  // Whether its topic prefers a leader to its data.
    std::function<void(metadata::PartitionKey)> take_down;         // Its Log is about to be destroyed.
    std::function<void(metadata::PartitionKey)> bring_up;
  };

  explicit Healer(Parts parts);

  // Call it when the metadata is current and has changed.
  void review();
  // Whether the partition is to have no replica here for now.
  bool holds_down(metadata::PartitionKey key) const;

 private:
  struct Case {
    bool asking = false, salvages = false, has_complained = false;
    bool is_stale = false;  // The metadata has changed while it was asking.
  };
  struct Quarantine {
    std::string path;
    Epoch leader_epoch{};  // In which it began to fetch anew.
  };

  void ask(metadata::PartitionKey key);
  void conclude(metadata::PartitionKey key, const Result<controller::DisownReplica::Response>& answer);
  Status start_afresh(metadata::PartitionKey key, bool is_released);
  bool settle(metadata::PartitionKey key, const Quarantine& quarantine);

  Parts parts_;
  std::map<metadata::PartitionKey, Case> cases_;
  std::multimap<metadata::PartitionKey, Quarantine> quarantines_;
  Timer rest_;  // After a failure.
  Lifetime lifetime_;
};

}  // namespace klog::replication
