#include "tools/move_plan.h"

#include <algorithm>
#include <tuple>

#include "client/errors.h"

namespace klog::tools {
namespace {

// How many replicas, or leaders, each broker has. One topic may carry all the load, so its own spread counts first.
class Tally {
 public:
  // In the topic of `move`, and in all.
  std::pair<std::int64_t, std::int64_t> of(const Move& move, NodeId node) {
    return {by_topic_[move.partition.topic][node], in_all_[node]};
  }
  bool gets_fairer(const Move& move, NodeId from, NodeId to) {
    const auto [in_topic, in_all] = of(move, to);
    return of(move, from) > std::pair{in_topic + 1, in_all + 1};
  }

  void add(const Move& move, NodeId node, std::int64_t change = 1) {
    by_topic_[move.partition.topic][node] += change;
    in_all_[node] += change;
  }
  void shift(const Move& move, NodeId from, NodeId to) {
    add(move, from, -1);
    add(move, to);
  }

 private:
  std::map<std::string, std::map<NodeId, std::int64_t>> by_topic_;
  std::map<NodeId, std::int64_t> in_all_;
};

class MovePlanner {
 public:
  MovePlanner(std::span<const client::TopicInfo> topics, std::span<const client::BrokerInfo> live) {
    for (const client::BrokerInfo& broker : live) racks_[broker.id] = broker.rack;
    for (const client::TopicInfo& topic : topics) {
      for (const client::PartitionInfo& partition : topic.partitions) {
        moves_.push_back({{topic.name, partition.id}, partition.replicas, partition.replicas});
        for (const NodeId node : partition.replicas) held_.add(moves_.back(), node);
      }
    }
  }

  Status drain(NodeId drained) {
    racks_.erase(drained);
    for (Move& move : moves_) {
      if (std::ranges::count(move.to, drained) == 0) continue;
      const std::optional<NodeId> heir = best_heir(move, drained);
      if (!heir) {
        return fail(ErrorCode::invalid_replication_factor,
                    fmt::format("every other live broker has a replica of {} already",
                                client::partition_subject(move.partition)),
                    "add a broker, or give it fewer replicas with `klog cluster reassign`");
      }
      replace(move, drained, *heir);
    }
    return {};
  }

  // Each step lowers the crowding or makes a tally fairer, so it ends.
  void even_out_replicas() {
    until_still([&](Move& move, NodeId node) {
      const std::optional<NodeId> heir = best_heir(move, node);
      if (!heir) return false;
      const auto relief = crowding(move, node, node) - crowding(move, node, *heir);
      if (relief < 0 || (relief == 0 && !held_.gets_fairer(move, node, *heir))) return false;
      replace(move, node, *heir);
      return true;
    });
  }

  void even_out_leaders() {
    Tally led;
    for (const Move& move : moves_) led.add(move, move.to.front());
    until_still([&](Move& move, NodeId node) {
      if (!racks_.contains(move.to.front()) || !led.gets_fairer(move, move.to.front(), node)) return false;
      led.shift(move, move.to.front(), node);
      std::swap(move.to.front(), *std::ranges::find(move.to, node));
      return true;
    });
  }

  MovePlan take() {
    std::erase_if(moves_, [](const Move& move) { return move.from == move.to; });
    return std::move(moves_);
  }

 private:
  // Offers `step` every replica on a live broker, until it changes nothing more.
  void until_still(auto step) {
    for (bool changed = true; std::exchange(changed, false);) {
      for (Move& move : moves_) {
        for (const NodeId node : std::vector{move.to}) changed |= racks_.contains(node) && step(move, node);
      }
    }
  }

  // How many of the replicas other than `leaving` share the rack of `node`.
  std::ptrdiff_t crowding(const Move& move, NodeId leaving, NodeId node) const {
    const std::optional<std::string>& rack = racks_.at(node);
    return std::ranges::count_if(move.to, [&](NodeId other) {
      return rack && other != leaving && racks_.contains(other) && racks_.at(other) == rack;
    });
  }

  std::optional<NodeId> best_heir(const Move& move, NodeId leaving) {
    const auto cost = [&](NodeId node) { return std::tuple{crowding(move, leaving, node), held_.of(move, node)}; };
    std::optional<NodeId> best;
    for (const auto& [node, rack] : racks_) {
      if (std::ranges::count(move.to, node) == 0 && (!best || cost(node) < cost(*best))) best = node;
    }
    return best;
  }

  void replace(Move& move, NodeId leaving, NodeId heir) {
    std::ranges::replace(move.to, leaving, heir);
    held_.shift(move, leaving, heir);
  }

  std::map<NodeId, std::optional<std::string>> racks_;  // Of the brokers that may get replicas.
  Tally held_;
  MovePlan moves_;
};

}  // namespace

std::vector<NodeId> without(std::vector<NodeId> nodes, const std::vector<NodeId>& others) {
  std::erase_if(nodes, [&](NodeId node) { return std::ranges::count(others, node) > 0; });
  return nodes;
}

MovePlan plan_rebalance(std::span<const client::TopicInfo> topics, std::span<const client::BrokerInfo> live) {
  MovePlanner planner{topics, live};
  planner.even_out_replicas();
  planner.even_out_leaders();
  return planner.take();
}

Result<MovePlan> plan_drain(std::span<const client::TopicInfo> topics, std::span<const client::BrokerInfo> live,
                            NodeId drained) {
  MovePlanner planner{topics, live};
  KLOG_TRY(planner.drain(drained));
  return planner.take();
}

}  // namespace klog::tools
