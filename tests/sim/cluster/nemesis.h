#pragma once

#include <map>
#include <set>
#include <vector>

#include "sim/cluster/rot.h"

namespace klog::sim {

// Strikes a cluster with seeded faults, which overlap, and each of which ends by itself.
class Nemesis {
 public:
  // At most `max_lossy` nodes at a time have lost power or data and are not yet back in all their ISRs.
  Nemesis(SimCluster& cluster, std::size_t max_lossy);

  // Ends every fault, starts every node, and strikes no more.
  void relent();
  bool has_left_damage() const { return rot_.has_value(); }

 private:
  using Fault = void (Nemesis::*)(Node&);

  std::vector<Fault> pick_mix();
  void keep_striking();
  void supervise();
  Node& pick_victim();
  Duration pick_span();
  bool has_recovered(Node& node);
  // Logs a fault, and has `repair` run when it is over.
  void for_a_while(Node& node, std::string_view fault, Callback<> repair);
  void keep_down(const Node& node);

  void crash(Node& node);
  void crash_in_a_write(Node& node);
  void stop(Node& node);
  void cut_power(Node& node);
  void strike_all(Node& node);
  void pause(Node& node);
  void isolate(Node& node);
  void cut_link(Node& node);
  void slow_link(Node& node);
  void reset_connections(Node& node);
  void slow_disk(Node& node);
  void fail_disk(Node& node);
  void fill_disk(Node& node);
  void damage_segment(Node& node);
  void fail_store(Node& node);
  void slow_store(Node& node);
  void shift_clock(Node& node);
  void churn_metadata(Node& node);

  SimCluster& cluster_;
  World& world_;
  Random& random_;
  std::size_t max_lossy_;
  Duration longest_calm_;
  std::vector<Fault> mix_;
  std::optional<Rot> rot_;
  Timer next_strike_, next_round_;
  std::map<NodeId, Instant> down_until_;
  std::set<NodeId> lossy_, paused_;
  std::map<std::uint64_t, Callback<>> repairs_;
  std::uint64_t fault_count_ = 0;
  Lifetime lifetime_;
};

}  // namespace klog::sim
