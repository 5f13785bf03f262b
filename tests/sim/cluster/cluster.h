#pragma once

#include <deque>
#include <functional>
#include <list>
#include <string>

#include "client/admin.h"
#include "sim/cluster/auditor.h"
#include "sim/cluster/node.h"
#include "sim/cluster/tier_auditor.h"

namespace klog::sim {

struct ClusterPlan {
  std::uint64_t seed = 1;
  int brokers = 3;  // Nodes 1 to `brokers`.
  int controllers = 3;
  bool separate_controllers = false;  // The nodes after the brokers, in place of the first brokers.
  config::Properties settings;
};

// Real brokers in a simulated world. Every partition that create_topic() made is audited after each event.
// The first broken invariant, or a node that gives up without cause, ends the run: verdict() then has the error, and
// run_until() runs no further.
class SimCluster {
 public:
  // Starts the nodes. They have yet to meet.
  explicit SimCluster(const ClusterPlan& plan);

  World& world() { return world_; }
  std::deque<Node>& nodes() { return nodes_; }
  Node& node(NodeId id) { return nodes_.at(static_cast<std::size_t>(raw(id) - 1)); }
  Address client_address(NodeId id) { return node(id).host().address(9092); }
  // For a client that knows every broker, and picks its request versions from the seed.
  client::Settings client_settings();
  client::Admin& admin() { return admin_; }
  FaultyStore& store() { return *store_; }
  TierAuditor& tiers() { return tiers_; }

  Status create_topic(client::NewTopic topic, Auditor::Batches batches = Auditor::Batches::kept);
  std::list<Auditor>& partitions() { return partitions_; }
  std::list<Auditor>& cleaned_partitions() { return cleaned_partitions_; }
  Activity activity() const;

  // Every node is ready, and every partition has all replicas in sync, holding and showing all that its leader has.
  bool is_settled();

  // False if `limit` passed first, or the verdict is in.
  bool run_until(const std::function<bool()>& done, Duration limit = 60s);
  void run_for(Duration span);
  // As run_until(), where passing the limit breaks an invariant too.
  Status await(std::string_view what, const std::function<bool()>& done, Duration limit = 60s);

  // Holds every node to this too, after each event.
  void add_invariant(std::function<Status(const Node&)> holds) { invariants_.push_back(std::move(holds)); }
  // Takes note of a broken invariant.
  void check(const Status& status);
  const Status& verdict() const { return verdict_; }

  Callback<const Event&> on_event;  // Optional.

 private:
  void inspect(const Host* only = nullptr);

  World world_;
  int broker_count_;
  std::shared_ptr<FaultyStore> store_;
  TierAuditor tiers_;
  std::deque<Node> nodes_;
  std::list<Auditor> partitions_, cleaned_partitions_;
  std::vector<std::function<Status(const Node&)>> invariants_;
  client::Admin admin_;
  Status verdict_;
};

}  // namespace klog::sim
