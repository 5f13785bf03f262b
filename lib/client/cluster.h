#pragma once

#include <map>
#include <set>
#include <string>

#include "client/brokers.h"
#include "client/topic_state.h"

namespace klog::client {

// Keeps the leaders of some topics up to date, for a producer or a consumer.
// Threads: the loop only. `on_update` never runs inside a call, and must not destroy this.
class Cluster {
 public:
  // `on_update` follows every attempt to refresh, also one that failed. The settings must outlive this.
  Cluster(Runtime runtime, const Settings& settings, bool create_topics, Callback<> on_update);

  // From now on refreshes ask about the topic. The state lives as long as this.
  const TopicState& watch(std::string_view topic);
  // Asks for newer metadata. Call it freely: refreshes that bring no news are spaced ever further apart.
  void refresh();
  // The same, for work that waits on that topic. Only this creates it, once a broker has denied it.
  void refresh_for(const TopicState& topic);
  // Whether the last refresh was answered.
  bool is_reachable() const { return !unreachable_; }

  std::optional<NodeId> leader_of(const TopicState& topic, PartitionId partition) const;
  Channel& channel(NodeId leader, Brokers::Lane lane) { return brokers_.channel(leader, lane); }

  // Right after an update: why it is no use to wait for a topic that is not known.
  std::optional<Error> verdict_on(const TopicState& topic) const;
  // The best explanation of why work on a topic is stuck, given the `last` failure of that work.
  Error explain(const TopicState& topic, const std::optional<Error>& last) const;

 private:
  void start_refresh();
  void finish_refresh(const Result<Brokers::Answer>& answer);

  Runtime runtime_;
  const Settings& settings_;
  bool create_topics_;
  Callback<> on_update_;
  Brokers brokers_;
  std::map<std::string, TopicState, std::less<>> topics_;
  std::set<const TopicState*> to_create_;  // With the next refresh.
  std::optional<Error> unreachable_;       // From the last refresh.

  bool refreshing_ = false;
  bool wanted_ = false;
  Instant earliest_refresh_;
  Backoff backoff_;
  Timer timer_;
};

}  // namespace klog::client
