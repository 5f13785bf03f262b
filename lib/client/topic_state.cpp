#include "client/topic_state.h"

#include <algorithm>

namespace klog::client {

TopicInfo topic_info_of(const protocol::MetadataResponse::Topic& answer) {
  TopicInfo info{.name = answer.name.value_or(""), .id = answer.topic_id, .internal = answer.is_internal};
  for (std::size_t i = 0; i < answer.partitions.size(); ++i) info.partitions.push_back({static_cast<PartitionId>(i)});
  for (const auto& partition : answer.partitions) {
    const auto index = static_cast<std::size_t>(raw(partition.partition_index));
    if (index >= info.partitions.size()) continue;
    info.partitions[index] = {partition.partition_index, if_set(partition.leader_id), if_set(partition.leader_epoch),
                              partition.replica_nodes,   partition.isr_nodes,         partition.offline_replicas};
  }
  return info;
}

const PartitionInfo* TopicState::partition(PartitionId id) const {
  const auto index = static_cast<std::size_t>(raw(id));
  return index < info_.partitions.size() ? &info_.partitions[index] : nullptr;
}

bool TopicState::merge(const protocol::MetadataResponse::Topic& answer, std::set<NodeId>& deposed) {
  error_ = answer.error;
  denials_ = error_ == ErrorCode::unknown_topic_or_partition ? std::min(denials_ + 1, 1000) : 0;
  if (error_ != ErrorCode::none || answer.partitions.empty()) return false;

  if (answer.topic_id && info_.id && answer.topic_id != info_.id) {
    // Ids have no order, so the other one could as well be the deleted topic's. It takes two answers in a row.
    if (std::exchange(rumoured_id_, answer.topic_id) != answer.topic_id) return false;
    info_.partitions.clear();
    ++generation_;
  }
  if (answer.topic_id) info_.id = rumoured_id_ = answer.topic_id;

  bool changed = false;
  TopicInfo described = topic_info_of(answer);
  for (PartitionInfo& heard : described.partitions) {
    if (!partition(heard.id)) {
      info_.partitions.push_back(std::move(heard));
      changed = true;
      continue;
    }
    PartitionInfo& held = info_.partitions[static_cast<std::size_t>(raw(heard.id))];
    if (!heard.leader_epoch) heard.leader_epoch = held.leader_epoch;
    // Without ids, a lower epoch is all that shows of a recreated topic.
    if (heard.leader_epoch < held.leader_epoch && info_.id) continue;
    changed |= heard.leader != held.leader || heard.leader_epoch != held.leader_epoch;
    if (held.leader && heard.leader != held.leader) deposed.insert(*held.leader);
    held = std::move(heard);
  }
  return changed;
}

}  // namespace klog::client
