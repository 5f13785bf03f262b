#pragma once

#include <memory>
#include <optional>

#include "broker/broker.h"
#include "sim/world/world.h"

namespace klog::sim {

// The real broker on a simulated host, and what an operator or an accident can do to it.
class Node {
 public:
  Node(Host& host, config::BrokerConfig config, std::shared_ptr<tiered::ObjectStore> store)
      : host_{host}, config_{std::move(config)}, store_{std::move(store)} {}
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node() { host_.crash(); }

  NodeId id() const { return config_.node_id; }
  Host& host() const { return host_; }
  const config::BrokerConfig& config() const { return config_; }
  // Null while it is down.
  broker::Broker* broker() const { return broker_.get(); }
  bool is_up() const { return broker_ != nullptr; }
  bool is_stopping() const { return stopping_; }
  bool is_ready() const { return broker_ && broker_->is_ready() && !stopping_; }
  // Counts its starts.
  int run() const { return run_; }
  // Null unless it runs and has taken up the partition.
  replication::Partition* replica(metadata::PartitionKey key) const;

  // These do nothing if it is up, or down, already.
  void start();
  void stop();  // SIGTERM: it stays up for a while.
  void crash();
  void cut_power(Loss loss = Loss::seeded);

  // Destroys the broker if its process has ended by itself. Call it between events.
  void reap();
  // Why it gave up, once.
  std::optional<Error> take_failure() { return std::exchange(failure_, std::nullopt); }

 private:
  void exit(const Status& status);

  Host& host_;
  config::BrokerConfig config_;
  std::shared_ptr<tiered::ObjectStore> store_;
  std::unique_ptr<broker::Broker> broker_;
  int run_ = 0;
  bool stopping_ = false;
  bool exiting_ = false;
  std::optional<Error> failure_;
};

}  // namespace klog::sim
