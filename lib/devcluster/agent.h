#pragma once

#include "broker/saboteur.h"
#include "devcluster/event_files.h"
#include "devcluster/event_folder.h"
#include "devcluster/faulty_network.h"
#include "devcluster/home.h"
#include "devcluster/journaled_disk.h"
#include "runtime/event_loop.h"

namespace klog::devcluster {

// The supervisor's hand inside a broker's process. It asks the supervisor which faults the broker should have, at the
// start and whenever `faults_changed` arrives, and it keeps the broker's account of events. It must outlive the loop.
// Threads: the loop only.
class Agent final : public broker::Saboteur, private EventSink {
 public:
  // Null unless a dev cluster's supervisor started this very process.
  static Result<std::unique_ptr<Agent>> if_supervised();

  // Call it once, and give the broker this in place of the loop's own runtime.
  Runtime attach(EventLoop& loop);

  bool aims_at(const protocol::RequestHeader& header) const override;
  std::optional<broker::Failure> strike(std::int16_t api_key, const Fits& fits) override;

 private:
  Agent(Home home, Layout layout, NodeId id)
      : home_{std::move(home)}, layout_{std::move(layout)}, id_{id}, events_{layout_.events_of(id)} {}

  void take(Event event) override;
  void await_end_of_period();
  void fetch_faults(Runtime runtime);
  void take_failures(const ClusterStatus& status);

  Home home_;
  Layout layout_;
  NodeId id_;
  Clock* clock_ = nullptr;
  EventFolder folder_;
  EventWriter events_;
  std::optional<JournaledDisk> disk_;
  std::optional<FaultyNetwork> network_;
  std::vector<FailureRule> failures_;
};

}  // namespace klog::devcluster
