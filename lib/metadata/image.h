#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "metadata/records.h"

namespace klog::metadata {

// What replays touched, so that a broker's work follows the change and not the size of the cluster.
// Several changes to one thing merge: look it up in the image, and act on its final state.
struct Changes {
  bool everything = false;  // The image was replaced, and the members below say nothing.
  std::set<NodeId> brokers;
  std::set<TopicId> topics;           // Created, grown or removed. A removed one is no longer in the image.
  std::set<PartitionKey> partitions;  // Created, changed, under new settings, or removed with their topic.
  std::set<PartitionKey> littered;    // Those of them that may have left objects that no tier names.
  bool acls = false;

  bool empty() const { return !everything && !acls && brokers.empty() && topics.empty() && partitions.empty(); }
};

// The cluster's metadata at one point of the log. Lookups give null for what does not exist, and their pointers last
// until the next replay.
// Threads: the loop only.
class Image {
 public:
  // The only writer. After a failure the image no longer follows the log, and the node must stop.
  Status replay(const Record& record, Changes& changes);
  Status replay(const Records& records, Changes& changes);
  // The records that build this image from an empty one.
  Records snapshot() const;

  const std::map<NodeId, Broker>& brokers() const { return brokers_; }
  const Broker* broker(NodeId id) const;
  // Also of one that was removed. 0 if there has been none.
  BrokerEpoch last_broker_epoch(NodeId id) const;
  // What was set while running for that broker alone, or without an id for all of them.
  const Configs& broker_configs(std::optional<NodeId> id) const;

  const std::map<TopicId, Topic>& topics() const { return topics_; }
  const std::map<std::string, TopicId, std::less<>>& topic_names() const { return names_; }
  const Topic* topic(TopicId id) const;
  const Topic* topic(std::string_view name) const;
  // The topic whose name equals `name` if '.' and '_' count as the same.
  const Topic* colliding_topic(std::string_view name) const;

  const Partition* partition(TopicId topic, PartitionId partition) const;
  const Partition* partition(PartitionKey key) const { return partition(key.topic, key.partition); }
  std::size_t partition_count() const { return partition_count_; }
  std::size_t replica_count() const { return replica_count_; }

  // Empty, and of revision 0, for one that never had any.
  const Tier& tier(PartitionKey key) const;
  Revision last_revision() const { return last_revision_; }
  std::size_t remote_segment_count() const { return remote_segment_count_; }

  ProducerId next_producer_id() const { return next_producer_id_; }

  const security::Acls& acls() const { return acls_; }
  const security::Users& users() const { return users_; }

  bool operator==(const Image&) const = default;

 private:
  Status apply(const BrokerRegistered& record, Changes& changes);
  Status apply(const BrokerChanged& record, Changes& changes);
  Status apply(const TopicCreated& record, Changes& changes);
  Status apply(const TopicGrown& record, Changes& changes);
  Status apply(const TopicRemoved& record, Changes& changes);
  Status apply(const PartitionChanged& record, Changes& changes);
  Status apply(const ProducerIdsAllocated& record, Changes& changes);
  Status apply(const TopicConfigured& record, Changes& changes);
  Status apply(const BrokerConfigured& record, Changes& changes);
  Status apply(const TierChanged& record, Changes& changes);
  Status apply(const RevisionsUsed& record, Changes& changes);
  Status apply(const BrokerRemoved& record, Changes& changes);
  Status apply(const AclsChanged& record, Changes& changes);
  Status apply(const UserChanged& record, Changes& changes);
  Status add_partitions(Topic& topic, const std::vector<Partition>& added, Changes& changes);
  Status check(const Topic& topic, PartitionId index, const Partition& partition) const;

  std::map<NodeId, Broker> brokers_;
  std::map<std::optional<NodeId>, Configs> broker_configs_;  // None is empty.
  std::map<TopicId, Topic> topics_;
  std::map<std::string, TopicId, std::less<>> names_;
  std::map<std::string, TopicId> folded_names_;
  std::size_t partition_count_ = 0;
  std::size_t replica_count_ = 0;
  ProducerId next_producer_id_{};
  std::map<PartitionKey, Tier> tiers_;
  Revision last_revision_{};
  std::size_t remote_segment_count_ = 0;
  std::map<NodeId, BrokerEpoch> removed_brokers_;
  security::Acls acls_;
  security::Users users_;
};

}  // namespace klog::metadata
