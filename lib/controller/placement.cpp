#include "controller/placement.h"

#include <algorithm>
#include <tuple>

namespace klog::controller {
namespace {

// The broker with the lowest cost, and among equals the lowest id.
NodeId cheapest(const metadata::Image& image, auto cost) {
  return std::ranges::min_element(image.brokers(), {}, [&](const auto& entry) { return cost(entry.second); })->first;
}

std::unexpected<Error> bad_assignment(const TopicPartition& name, std::string_view fault, std::string fix) {
  return fail(ErrorCode::invalid_replica_assignment, fmt::format("the assignment of {} {}", name, fault),
              std::move(fix));
}

}  // namespace

Placement::Placement(const metadata::Image& image) : image_{image} {
  for (const auto& [id, topic] : image.topics()) {
    for (const metadata::Partition& partition : topic.partitions) count_in(in_cluster_, partition.replicas);
  }
}

Result<Placement::Partitions> Placement::place(const metadata::Topic& topic, std::size_t count, std::size_t replicas) {
  const auto& brokers = image_.brokers();
  if (std::ranges::none_of(brokers, [](const auto& entry) { return entry.second.active(); })) {
    return fail(ErrorCode::invalid_replication_factor, fmt::format("no broker is live to lead topic '{}'", topic.name),
                "start a broker");
  }
  if (replicas > brokers.size()) {
    return fail(ErrorCode::invalid_replication_factor,
                fmt::format("topic '{}' asks for {} replicas but the cluster has {} broker{}", topic.name, replicas,
                            brokers.size(), brokers.size() == 1 ? "" : "s"),
                fmt::format("start more brokers, or ask for at most {}", brokers.size()));
  }
  KLOG_TRY(check_limits(topic.name, count, replicas));

  Loads in_topic;
  for (const metadata::Partition& partition : topic.partitions) count_in(in_topic, partition.replicas);
  Partitions partitions;
  while (partitions.size() < count) {
    metadata::Nodes picked{pick_leader(in_topic)};
    while (picked.size() < replicas) picked.push_back(pick_follower(in_topic, picked));
    if (replicas > 2) {
      // The second replica takes over when the first fails. Taking turns spreads a dead broker's load over the rest.
      std::sort(picked.begin() + 1, picked.end());
      const auto turn = static_cast<std::ptrdiff_t>(in_cluster_[picked.front()].leaders % (replicas - 1));
      std::rotate(picked.begin() + 1, picked.begin() + 1 + turn, picked.end());
    }
    count_in(in_topic, picked);
    partitions.push_back(make(picked));
  }
  return partitions;
}

Result<Placement::Partitions> Placement::assign(const metadata::Topic& topic, const std::vector<metadata::Nodes>& lists,
                                                std::size_t replicas) {
  KLOG_TRY(check_limits(topic.name, lists.size(), replicas));
  TopicPartition name{.topic = topic.name, .partition = static_cast<PartitionId>(topic.partitions.size())};
  for (const metadata::Nodes& list : lists) {
    KLOG_TRY(check_list(name, list, replicas));
    name.partition = successor(name.partition);
  }
  Partitions partitions;
  for (const metadata::Nodes& list : lists) partitions.push_back(make(list));
  return partitions;
}

void Placement::count_in(Loads& loads, const metadata::Nodes& replicas) {
  ++loads[replicas.front()].leaders;
  for (const NodeId node : replicas) ++loads[node].replicas;
}

Status Placement::check_limits(std::string_view topic, std::size_t count, std::size_t replicas) const {
  const auto refuse = [&](std::string_view whose, std::size_t limit, std::string_view what, std::string fix) {
    return fail(ErrorCode::policy_violation,
                fmt::format("{} new partitions of topic '{}' would take {} past its limit of {} {}", count, topic,
                            whose, limit, what),
                std::move(fix));
  };
  if (new_partitions_ + count > max_request_partitions) {
    return refuse("the request", max_request_partitions, "partitions", "ask for fewer, and add the rest afterwards");
  }
  if (image_.partition_count() + new_partitions_ + count > max_cluster_partitions) {
    return refuse("the cluster", max_cluster_partitions, "partitions", "ask for fewer, or delete topics");
  }
  if (image_.replica_count() + new_replicas_ + count * replicas > max_cluster_replicas) {
    return refuse("the cluster", max_cluster_replicas, "replicas", "ask for fewer, or delete topics");
  }
  return {};
}

Status check_replicas(const metadata::Image& image, const TopicPartition& name, const metadata::Nodes& list) {
  if (list.empty()) return bad_assignment(name, "is empty", "name at least one broker");
  for (const NodeId node : list) {
    if (!image.broker(node)) {
      return bad_assignment(name, fmt::format("names broker {}, which is not registered", node),
                            "start it, or name another");
    }
    if (std::ranges::count(list, node) > 1)
      return bad_assignment(name, fmt::format("repeats broker {}", node), "name each once");
  }
  return {};
}

Status Placement::check_list(const TopicPartition& name, const metadata::Nodes& list, std::size_t replicas) const {
  KLOG_TRY(check_replicas(image_, name, list));
  if (list.size() != replicas) {
    return bad_assignment(name, fmt::format("has {} replicas where other partitions have {}", list.size(), replicas),
                          "give all the same number");
  }
  if (std::ranges::none_of(list, [&](NodeId node) { return image_.broker(node)->active(); })) {
    return bad_assignment(name, "names no live broker", "start one of them");
  }
  return {};
}

NodeId Placement::pick_leader(Loads& in_topic) {
  return cheapest(image_, [&](const metadata::Broker& broker) {
    const Load topic = in_topic[broker.id];
    const Load cluster = in_cluster_[broker.id];
    return std::tuple{!broker.active(), topic.leaders, cluster.leaders, topic.replicas, cluster.replicas};
  });
}

// A broker that is down gets a replica only where the live ones are too few. One without a rack is a rack of its own.
// Among equals, one that has had its turn as leader goes first, as the others will soon get a replica by leading.
NodeId Placement::pick_follower(Loads& in_topic, const metadata::Nodes& picked) {
  return cheapest(image_, [&](const metadata::Broker& broker) {
    const auto same_rack = [&](NodeId node) { return broker.rack && image_.broker(node)->rack == broker.rack; };
    const Load topic = in_topic[broker.id];
    const Load cluster = in_cluster_[broker.id];
    return std::tuple{metadata::contains(picked, broker.id),
                      !broker.active(),
                      std::ranges::count_if(picked, same_rack),
                      topic.replicas,
                      cluster.replicas,
                      topic.replicas - topic.leaders,
                      cluster.replicas - cluster.leaders};
  });
}

metadata::Partition Placement::make(const metadata::Nodes& replicas) {
  count_in(in_cluster_, replicas);
  ++new_partitions_;
  new_replicas_ += replicas.size();

  metadata::Partition partition{.replicas = replicas, .isr = replicas};
  std::erase_if(partition.isr, [&](NodeId node) { return !image_.broker(node)->active(); });
  partition.leader = partition.isr.front();
  return partition;
}

}  // namespace klog::controller
