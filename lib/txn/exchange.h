#pragma once

#include <functional>
#include <map>
#include <memory>

#include "controller/control_plane.h"
#include "net/peer_dialer.h"
#include "net/peer_server.h"
#include "txn/messages.h"

namespace klog::txn {

// Carries errands between brokers, this one included. Those from one broker to another start in the order in which they
// were sent, and none starts after a later one has: a new link replaces the old at both ends.
// Threads: the loop only.
class Exchange {
 public:
  using Server = std::function<void(Errand, Callback<Outcomes>)>;

  // What these refer to outlives it.
  Exchange(Runtime runtime, const net::Identity& self, net::PeerServer& peers, const controller::ControlPlane& control,
           Server server);

  // Calls `done` from the loop, never inside another call. After `network_exception` the errand may yet be run.
  void send(NodeId node, Errand errand, Callback<Outcomes> done);
  // Gives up on the brokers that were fenced or have restarted.
  void follow(const metadata::Changes& changes);

 private:
  class Line;

  void accept(std::unique_ptr<net::Link> link);
  void serve(NodeId caller, const Bytes& message);

  Runtime runtime_;
  const net::Identity& self_;
  const controller::ControlPlane& control_;
  Server server_;
  std::map<NodeId, std::shared_ptr<Line>> lines_;
  std::map<NodeId, std::shared_ptr<net::Link>> callers_;
  Lifetime lifetime_;
};

}  // namespace klog::txn
