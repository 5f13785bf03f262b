// What the console knows of its cluster. It is all at hand, so no page waits for a broker that hangs.
#pragma once

#include <deque>
#include <map>

#include "client/descriptions.h"
#include "client/group_descriptions.h"
#include "metadata/records.h"
#include "protocol/messages/describe_activity.h"

namespace klog::console {

using Activity = protocol::DescribeActivityResponse;

// Charts reach back this many samples, of a second each.
inline constexpr std::size_t history_length = 300;

struct Traffic {
  Timestamp time{};
  double records_in = 0, bytes_in = 0, bytes_out = 0;  // A second, over all brokers.
};
struct Lag {
  Timestamp time{};
  std::int64_t offsets = 0;
};

struct GroupPicture {
  client::GroupListing listing;
  client::GroupPositions committed;
  std::deque<Lag> history;
  int missed = 0;  // Samples since a coordinator last named it.
};

struct ReplicaPicture : Activity::Replica {
  int sightings_held = 0;  // How often in a row an open transaction has kept the last stable offset where it is.

  // Short transactions come and go all the time.
  std::optional<Offset> held_at() const {
    return sightings_held > 2 ? std::optional{last_stable_offset} : std::nullopt;
  }
};

// The last that a broker has said.
struct BrokerPicture {
  bool answers = false;
  std::map<metadata::PartitionKey, ReplicaPicture> replicas;
  Instant heard;
  Traffic total, rate;
};

class Picture {
 public:
  void take_activity(NodeId broker, const Activity& activity, Instant now);
  void take_silence(NodeId broker);
  void take_topics(std::vector<client::TopicInfo> all);
  // Adds one to each history.
  void sample(Timestamp now);

  const client::TopicInfo* topic(std::string_view name) const;
  const ReplicaPicture* replica(const client::TopicInfo& topic, PartitionId partition, NodeId broker) const;
  // The leader's, or without one, the one that has committed most.
  const ReplicaPicture* best_replica(const client::TopicInfo& topic, const client::PartitionInfo& partition) const;
  const ReplicaPicture* best_replica(const TopicPartition& name) const;
  bool answers(NodeId broker) const { return brokers.contains(broker) && brokers.at(broker).answers; }
  // A sentence, if a transaction has kept readers of committed records waiting there.
  std::optional<std::string> tell_of_hold(const TopicPartition& name) const;
  // In offsets, behind the high watermarks. Nothing if it has committed none.
  std::optional<std::int64_t> lag(const GroupPicture& group) const;

  std::optional<NodeId> controller;
  std::vector<client::TopicInfo> topics;  // By name.
  std::map<NodeId, BrokerPicture> brokers;
  std::map<std::string, GroupPicture> groups;
  std::deque<Traffic> traffic;
};

}  // namespace klog::console
