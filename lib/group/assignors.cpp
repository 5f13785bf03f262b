#include "group/assignors.h"

#include <algorithm>
#include <numeric>

namespace klog::group {
namespace {

// With equal subscriptions one pass is enough. With others, each pass can open moves for the next.
constexpr int max_balancing_passes = 16;

// Targets in the making, which knows the least loaded subscriber of any topic.
class Scales {
 public:
  using Load = std::pair<std::size_t, std::size_t>;  // How many partitions, and which subscriber.

  explicit Scales(const std::vector<Subscriber>& subscribers) : targets_(subscribers.size()) {
    for (std::size_t who = 0; who < subscribers.size(); ++who) {
      const auto [peers, is_new] = by_subscription_.try_emplace(subscribers[who].topics);
      peers->second.insert(load(who));
      peers_.push_back(&peers->second);
      if (!is_new) continue;
      for (const TopicId topic : peers->first) by_topic_[topic].push_back(&peers->second);
    }
  }

  Load load(std::size_t who) const { return {targets_[who].size(), who}; }
  bool is_wanted(TopicId topic) const { return by_topic_.contains(topic); }
  Load lightest(TopicId topic) const {
    return *std::ranges::min(by_topic_.at(topic), {}, [](const auto* peers) { return *peers->begin(); })->begin();
  }

  void give(std::size_t who, metadata::PartitionKey key) {
    peers_[who]->erase(load(who));
    targets_[who].insert(key);
    peers_[who]->insert(load(who));
  }

  // Moves one partition of `who` to a subscriber that has at least two fewer, if there is one.
  bool shed(std::size_t who) {
    Partitions& own = targets_[who];
    for (auto next = own.end(); next != own.begin();) {
      const metadata::PartitionKey key = *std::prev(next);
      if (const auto [count, taker] = lightest(key.topic); count + 1 < own.size()) {
        peers_[who]->erase(load(who));
        own.erase(key);
        peers_[who]->insert(load(who));
        give(taker, key);
        return true;
      }
      next = own.lower_bound({key.topic, PartitionId{0}});
    }
    return false;
  }

  // The heaviest sheds first, so that nobody gives away what it would have to get back.
  bool balance() {
    std::set<Load, std::greater<>> givers;
    for (std::size_t who = 0; who < targets_.size(); ++who) givers.insert(load(who));
    bool moved = false;
    while (!givers.empty()) {
      const std::size_t who = givers.extract(givers.begin()).value().second;
      if (!shed(who)) continue;
      moved = true;
      givers.insert(load(who));
    }
    return moved;
  }

  std::vector<Partitions> finish() && { return std::move(targets_); }

 private:
  std::vector<Partitions> targets_;
  // Subscribers of the same topics are ranked together. Most groups have one such set.
  std::map<std::set<TopicId>, std::set<Load>> by_subscription_;
  std::vector<std::set<Load>*> peers_;
  std::map<TopicId, std::vector<const std::set<Load>*>> by_topic_;
};

}  // namespace

std::vector<Partitions> assign_uniformly(const std::vector<Subscriber>& subscribers, const PartitionCounts& counts) {
  Scales scales{subscribers};
  Partitions kept;
  for (std::size_t who = 0; who < subscribers.size(); ++who) {
    for (const metadata::PartitionKey key : subscribers[who].previous) {
      const bool valid = subscribers[who].topics.contains(key.topic) && raw(key.partition) < counts.at(key.topic);
      if (valid && kept.insert(key).second) scales.give(who, key);
    }
  }
  for (const auto& [topic, count] : counts) {
    if (!scales.is_wanted(topic)) continue;
    for (std::int32_t index = 0; index < count; ++index) {
      const metadata::PartitionKey key{topic, PartitionId{index}};
      if (!kept.contains(key)) scales.give(scales.lightest(topic).second, key);
    }
  }
  for (int pass = 0; pass < max_balancing_passes; ++pass) {
    if (!scales.balance()) break;
  }
  return std::move(scales).finish();
}

std::vector<Partitions> assign_ranges(const std::vector<Subscriber>& subscribers, const PartitionCounts& counts) {
  std::vector<std::size_t> order(subscribers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t who) { return subscribers[who].name; });
  std::map<TopicId, std::vector<std::size_t>> takers;
  for (const std::size_t who : order) {
    for (const TopicId topic : subscribers[who].topics) takers[topic].push_back(who);
  }

  std::vector<Partitions> targets(subscribers.size());
  for (const auto& [topic, queue] : takers) {
    std::int32_t next = 0;
    for (auto waiting = static_cast<std::int32_t>(queue.size()); const std::size_t who : queue) {
      const std::int32_t end = next + (counts.at(topic) - next + waiting - 1) / waiting;
      for (; next < end; ++next) targets[who].insert({topic, PartitionId{next}});
      --waiting;
    }
  }
  return targets;
}

}  // namespace klog::group
