#include "tools/move_plan.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "support/test.h"

namespace klog::tools {
namespace {

struct Placement {
  // The partitions go round the first `used` brokers. Each letter of `racks` is a broker, and `-` has no rack.
  Placement(std::string_view racks, int used, int partitions, int replicas) {
    for (int id = 0; const char rack : racks)
      brokers.push_back({.id = NodeId{id++}, .rack = rack == '-' ? std::nullopt : std::optional{std::string{rack}}});
    for (int index = 0; index < partitions; ++index) {
      client::PartitionInfo& partition = topics[0].partitions.emplace_back(PartitionId{index});
      for (int i = 0; i < replicas; ++i) partition.replicas.push_back(NodeId{(index + i) % used});
    }
  }

  // Gives how many replicas had to be copied.
  std::size_t carry_out(const MovePlan& plan) {
    std::size_t copies = 0;
    for (const Move& move : plan) {
      REQUIRE(std::set(move.to.begin(), move.to.end()).size() == move.from.size());
      topics[0].partitions.at(static_cast<std::size_t>(raw(move.partition.partition))).replicas = move.to;
      copies += move.added().size();
    }
    return copies;
  }
  // For each broker, how often it is among the first `places` replicas.
  std::vector<int> counts(std::size_t places = 99) const {
    std::vector<int> found(brokers.size());
    for (const client::PartitionInfo& partition : topics[0].partitions) {
      for (const NodeId id : partition.replicas | std::views::take(places))
        ++found.at(static_cast<std::size_t>(raw(id)));
    }
    return found;
  }
  std::size_t fewest_racks() const {
    std::size_t fewest = SIZE_MAX;
    for (const client::PartitionInfo& partition : topics[0].partitions) {
      std::set<std::optional<std::string>> racks;
      for (const NodeId id : partition.replicas) racks.insert(brokers.at(static_cast<std::size_t>(raw(id))).rack);
      fewest = std::min(fewest, racks.size());
    }
    return fewest;
  }

  std::vector<client::BrokerInfo> brokers;
  std::vector<client::TopicInfo> topics{{.name = "orders"}};
};

}  // namespace

TEST_CASE("a new broker gets its share of replicas and leaders by the fewest copies, and then nothing is left to do") {
  Placement cluster{"----", 3, 12, 3};
  CHECK(cluster.carry_out(plan_rebalance(cluster.topics, cluster.brokers)) == 9);
  CHECK(cluster.counts() == std::vector{9, 9, 9, 9});
  CHECK(cluster.counts(1) == std::vector{3, 3, 3, 3});
  CHECK(plan_rebalance(cluster.topics, cluster.brokers).empty());
}

TEST_CASE("racks come before even counts") {
  Placement cluster{"aaab", 3, 6, 2};
  cluster.carry_out(plan_rebalance(cluster.topics, cluster.brokers));
  CHECK(cluster.fewest_racks() == 2);
  CHECK(cluster.counts() == std::vector{2, 2, 2, 6});
}

TEST_CASE("a drain moves only that broker's replicas, and keeps each partition's racks") {
  Placement cluster{"abab", 4, 8, 2};
  CHECK(cluster.carry_out(must(plan_drain(cluster.topics, cluster.brokers, NodeId{0}))) == 4);
  CHECK(cluster.counts()[0] == 0);
  CHECK(cluster.fewest_racks() == 2);
}

TEST_CASE("a drain that would leave a partition short of replicas is refused") {
  const Placement cluster{"---", 3, 1, 3};
  CHECK(plan_drain(cluster.topics, cluster.brokers, NodeId{0}).error().cause.contains("orders"));
}

}  // namespace klog::tools
