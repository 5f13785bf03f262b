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

// The last that a broker has said.
struct BrokerPicture {
  bool answers = false;
  std::map<metadata::PartitionKey, Activity::Replica> replicas;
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
  const Activity::Replica* replica(const client::TopicInfo& topic, PartitionId partition, NodeId broker) const;
  // The leader's, or without one, the one that has committed most.
  const Activity::Replica* best_replica(const client::TopicInfo& topic, const client::PartitionInfo& partition) const;
  bool answers(NodeId broker) const { return brokers.contains(broker) && brokers.at(broker).answers; }
  // In offsets, behind the high watermarks. Nothing if it has committed none.
  std::optional<std::int64_t> lag(const GroupPicture& group) const;

  std::optional<NodeId> controller;
  std::vector<client::TopicInfo> topics;  // By name.
  std::map<NodeId, BrokerPicture> brokers;
  std::map<std::string, GroupPicture> groups;
  std::deque<Traffic> traffic;
};

}  // namespace klog::console
