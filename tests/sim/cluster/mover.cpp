#include "sim/cluster/mover.h"

#include <algorithm>

#include <fmt/ranges.h>

namespace klog::sim {

Mover::Mover(SimCluster& cluster, std::size_t fewest)
    : cluster_{cluster},
      random_{cluster.world().random()},
      fewest_{fewest},
      longest_rest_{cluster.world().between(1s, 12s)},
      admin_{cluster.world().host("admin").runtime(), cluster.client_settings()},
      next_act_{cluster.world().host("admin").runtime().clock} {
  cluster.add_invariant([this](const Node& node) { return check_controller(node); });
  keep_acting();
}

Status Mover::finish() {
  next_act_.cancel();
  KLOG_TRY(cluster_.await("the operator's last call has returned", [this] { return calls_ == 0; }, 5min));
  const auto sees_a_move = [](const Node& node) {
    return !node.is_ready() || std::ranges::any_of(node.broker()->image().topics(), [](const auto& topic) {
      return std::ranges::any_of(topic.second.partitions, &metadata::Partition::is_moving);
    });
  };
  return cluster_.await("all moves have ended", [&] { return std::ranges::none_of(cluster_.nodes(), sees_a_move); });
}

template <class T>
client::Admin::Done<T> Mover::then(void (Mover::*next)(const T&)) {
  ++calls_;
  return [this, next](const Result<T>& answer) {
    --calls_;
    if (answer) (this->*next)(*answer);
  };
}

client::Admin::Done<void> Mover::counted_in(std::int64_t* successes) {
  ++calls_;
  return [this, successes](const Status& status) {
    --calls_;
    if (status && successes != nullptr) ++*successes;
  };
}

// One act in three follows the last so closely that the two overlap.
void Mover::keep_acting() {
  next_act_.after(cluster_.world().between(0s, random_.one_in(3) ? 30ms : longest_rest_), [this] {
    if (random_.one_in(4)) {
      admin_.describe_quorum(then(&Mover::change_voters));
    } else if (random_.one_in(4)) {
      admin_.list_moves(then(&Mover::cancel_moves));
    } else {
      admin_.list_topics(then(&Mover::move_replicas));
    }
    keep_acting();
  });
}

void Mover::move_replicas(const std::vector<client::TopicInfo>& topics) {
  client::MoveTargets targets;
  for (const client::TopicInfo& topic : topics) {
    for (const client::PartitionInfo& partition : topic.partitions) {
      if (!random_.one_in(6)) continue;
      std::vector<NodeId> target;
      for (const Node& node : cluster_.nodes()) {
        const auto place = static_cast<std::ptrdiff_t>(random_.below(target.size() + 1));
        if (node.config().is_broker) target.insert(target.begin() + place, node.id());
      }
      target.resize(fewest_ + random_.below(target.size() - fewest_ + 1));
      cluster_.world().host("admin").write_log(
          LogLevel::info, fmt::format("* move {}-{} to {}", topic.name, partition.id, fmt::join(target, ",")));
      targets[{topic.name, partition.id}] = target;
    }
  }
  if (!targets.empty()) admin_.move_replicas(std::move(targets), counted_in(nullptr));
}

void Mover::cancel_moves(const client::Moves& moves) {
  client::MoveTargets cancelled;
  for (const auto& [name, move] : moves) cancelled[name] = std::nullopt;
  if (!cancelled.empty()) admin_.move_replicas(std::move(cancelled), counted_in(nullptr));
}

void Mover::change_voters(const client::QuorumInfo& quorum) {
  for (const client::QuorumInfo::Member& observer : quorum.observers) {
    if (random_.one_in(2)) continue;
    return admin_.add_voter(observer, cluster_.node(observer.id).host().address(9093), counted_in(&voter_changes_));
  }
  if (!quorum.voters.empty()) admin_.remove_voter(random_.pick(quorum.voters), counted_in(&voter_changes_));
}

Status Mover::check_controller(const Node& node) {
  if (!node.is_up() || node.broker()->control().active_controller() != node.id()) return {};
  const auto epoch = node.broker()->control().controller_epoch();
  const NodeId first = controllers_.try_emplace(raw(epoch), node.id()).first->second;
  return first == node.id() ? Status{} : broken("nodes {} and {} both control epoch {}", first, node.id(), epoch);
}

}  // namespace klog::sim
