#pragma once

#include <string>
#include <vector>

#include "coordinator/host.h"
#include "txn/gate.h"
#include "txn/shard.h"

namespace klog::txn {

// A broker's part in transactions: it coordinates those whose partitions of __transaction_state it leads, and guards
// and marks the partitions that it leads for all of them. Threads: the loop only.
class Coordinator {
 public:
  // What these refer to outlives it.
  struct Parts {
    Runtime runtime;
    const config::TransactionConfig& config;
    const net::Identity& self;
    net::PeerServer& peers;
    const controller::ControlPlane& control;
    replication::Replicas& replicas;
    std::function<void(Callback<Result<ProducerId>>)> take_producer_id;
  };

  explicit Coordinator(const Parts& parts);

  // Call it right after the replicas have taken their roles.
  void follow(const metadata::Changes& changes);

  // As Shard::handle(), unless the id is empty or this broker cannot serve it.
  void handle(const std::string& id, Request request, Shard::Done done);
  // Adds the partitions to a transaction of this coordinator, or checks that they are in it.
  void enlist(const Enlist& question, Callback<Outcomes> done);

  Gate& gate() { return gate_; }
  // Those that are loaded.
  std::vector<Shard*> shards() const { return host_.machines<Shard>(); }
  bool is_loading() const { return host_.is_loading(); }

 private:
  void mark(const Mark& order, Callback<Outcomes> done);

  Parts parts_;
  Exchange exchange_;
  Surroundings surroundings_;
  coordinator::Host host_;
  Gate gate_;
};

}  // namespace klog::txn
