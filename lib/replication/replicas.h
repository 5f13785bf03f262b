#pragma once

#include <map>
#include <memory>
#include <set>

#include "controller/control_plane.h"
#include "log/store.h"
#include "replication/feed.h"
#include "replication/healer.h"
#include "replication/isr_keeper.h"
#include "replication/partition.h"
#include "replication/puller.h"

namespace klog::replication {

// All of a broker's partitions. It makes them match the committed metadata, and runs the links that replicate them.
// Threads: the loop only.
class Replicas {
 public:
  // All of these outlive it.
  struct Parts {
    Runtime runtime;
    const config::BrokerConfig& config;
    const net::Identity& self;
    net::PeerServer& server;
    controller::ControlPlane& control;
    log::Store& store;
    // Partitions can be hosted again. Answer with apply(), as for a change of their metadata.
    std::function<void(const metadata::Changes&)> on_return;
  };

  explicit Replicas(const Parts& parts);
  ~Replicas();

  // Call it only once the metadata is current: it deletes the logs that the image does not give to this broker.
  // After a failure the broker cannot do its part, and must stop.
  Status apply(const metadata::Changes& changes);

  // Null if this broker does not host it.
  std::shared_ptr<Partition> find(metadata::PartitionKey key) const;
  const std::map<metadata::PartitionKey, std::shared_ptr<Partition>>& hosted() const { return partitions_; }
  const Turnover& turnover() const { return turnover_; }
  // Neither the controller nor any follower has been heard for a session: others may well lead these partitions now.
  bool is_cut_off();

 private:
  Status apply_everything();
  Status reconcile(metadata::PartitionKey key);
  Result<Partition*> host(const metadata::Topic& topic, PartitionId index);
  Result<config::TopicConfig> config_of(const metadata::Topic& topic) const;
  Status drop(metadata::PartitionKey key);
  void take_down(metadata::PartitionKey key);
  void bring_up(metadata::PartitionKey key);
  void put_off(metadata::PartitionKey key);
  void follow(Partition& partition);
  void unfollow(const Partition& partition);
  void accept_follower(std::unique_ptr<net::Link> link);

  Parts parts_;
  net::AwakeClock clock_;
  IsrKeeper isr_keeper_;
  Pacer pacer_{parts_.runtime.clock, parts_.config, parts_.control.image()};
  Turnover turnover_;
  Partition::Context context_;
  std::map<metadata::PartitionKey, std::shared_ptr<Partition>> partitions_;
  std::map<NodeId, Puller> pullers_;  // By leader.
  std::map<NodeId, Feed> feeds_;      // By follower.
  std::optional<Instant> heard_follower_;
  Healer healer_;
  std::set<metadata::PartitionKey> put_off_;  // Their logs could not be created.
  Timer retry_;
  Lifetime lifetime_;
};

}  // namespace klog::replication
