#include "group/offsets.h"

#include <algorithm>

namespace klog::group {
namespace {

constexpr protocol::Version first_with_topic_ids = 10;  // Of both OffsetCommit and OffsetFetch.
constexpr std::size_t tombstone_bytes_a_batch = 256 << 10;

const metadata::Topic* find_topic(const Turn& turn, const auto& named, const Client& client) {
  return client.version >= first_with_topic_ids ? turn.image.topic(named.topic_id) : turn.image.topic(named.name);
}

// A topic that was created again under the same name starts without offsets.
bool outlived_its_topic(const Turn& turn, const TopicPartition& partition, const CommittedOffset& offset) {
  const metadata::Topic* topic = turn.image.topic(partition.topic);
  return topic == nullptr || (offset.topic_id && offset.topic_id != topic->id);
}

protocol::OffsetFetchResponse::Partition fetched(PartitionId index, const CommittedOffset& offset) {
  return {.partition_index = index,
          .committed_offset = offset.offset,
          .committed_leader_epoch = offset.leader_epoch,
          .metadata = offset.metadata};
}

FetchedOffsets fetch_all_offsets(const Turn& turn) {
  FetchedOffsets topics;
  for (const auto& [partition, offset] : turn.stored.offsets) {
    if (outlived_its_topic(turn, partition, offset)) continue;
    if (topics.empty() || topics.back().name != partition.topic) {
      topics.push_back({.name = partition.topic, .topic_id = turn.image.topic(partition.topic)->id});
    }
    topics.back().partitions.push_back(fetched(partition.partition, offset));
  }
  return topics;
}

// A tombstone also removes what is pending, so the latest offset of a partition speaks for all.
Status erase_offsets_if(const Turn& turn, auto is_doomed) {
  std::vector<TopicPartition> doomed;
  for (const auto& [partition, offset] : turn.stored.offsets) {
    if (!turn.stored.pending.contains(partition) && is_doomed(partition, offset)) doomed.push_back(partition);
  }
  for (const auto& [partition, queue] : turn.stored.pending) {
    if (is_doomed(partition, queue.back().offset)) doomed.push_back(partition);
  }
  Draft draft = turn.draft();
  for (const TopicPartition& partition : doomed) {
    draft.erase_offset(partition);
    if (draft.size() >= tombstone_bytes_a_batch) KLOG_TRY(turn.write(draft));
  }
  return turn.write(draft);
}

}  // namespace

Result<protocol::OffsetCommitResponse> commit_offsets(const Turn& turn, const protocol::OffsetCommitRequest& request,
                                                      const Client& client) {
  const Timestamp expire_time =
      request.retention_time_ms < 0
          ? none_of<Timestamp>
          : Timestamp{raw(turn.wall_time) + to_millis(from_millis(request.retention_time_ms))};
  protocol::OffsetCommitResponse response;
  Draft draft = turn.draft();
  for (const auto& wanted : request.topics) {
    const metadata::Topic* topic = find_topic(turn, wanted, client);
    auto& results = response.topics.emplace_back(wanted.name, wanted.topic_id).partitions;
    for (const auto& partition : wanted.partitions) {
      ErrorCode& error = results.emplace_back(partition.partition_index).error;
      std::string metadata = partition.committed_metadata.value_or("");
      if (topic == nullptr && client.version >= first_with_topic_ids) {
        error = ErrorCode::unknown_topic_id;
      } else if (topic == nullptr || topic->partition(partition.partition_index) == nullptr) {
        error = ErrorCode::unknown_topic_or_partition;
      } else if (std::ssize(metadata) > turn.config.max_metadata_bytes) {
        error = ErrorCode::offset_metadata_too_large;
      } else {
        draft.put({topic->name, partition.partition_index},
                  CommittedOffset{.offset = partition.committed_offset,
                                  .leader_epoch = partition.committed_leader_epoch,
                                  .metadata = std::move(metadata),
                                  .commit_time = turn.wall_time,
                                  .expire_time = expire_time,
                                  .topic_id = topic->id});
      }
      if (draft.size() > coordinator::max_batch_bytes) return fail(ErrorCode::invalid_commit_offset_size);
    }
  }
  KLOG_TRY(turn.write(draft, client.producer));
  return response;
}

FetchedOffsets fetch_offsets(const Turn& turn, const WantedOffsets& wanted, const Client& client) {
  if (!wanted) return fetch_all_offsets(turn);
  FetchedOffsets topics;
  std::set<const CommittedOffset*> given;  // Naming an offset many times must not make a huge response.
  for (const auto& named : *wanted) {
    const metadata::Topic* topic = find_topic(turn, named, client);
    auto& results = topics.emplace_back(named.name, named.topic_id).partitions;
    for (const PartitionId index : named.partition_indexes) {
      const auto found = topic != nullptr ? turn.stored.offsets.find({topic->name, index}) : turn.stored.offsets.end();
      if (found == turn.stored.offsets.end() || outlived_its_topic(turn, found->first, found->second)) {
        results.push_back(fetched(index, {.offset = none_of<Offset>}));
        if (topic == nullptr && client.version >= first_with_topic_ids)
          results.back().error = ErrorCode::unknown_topic_id;
      } else if (given.insert(&found->second).second) {
        results.push_back(fetched(index, found->second));
      }
    }
  }
  return topics;
}

void withhold_unstable(const Turn& turn, FetchedOffsets& topics, const Client& client) {
  if (turn.stored.pending.empty()) return;
  for (auto& named : topics) {
    const metadata::Topic* topic = find_topic(turn, named, client);
    for (auto& partition : named.partitions) {
      if (topic == nullptr || !turn.stored.pending.contains({topic->name, partition.partition_index})) continue;
      partition = fetched(partition.partition_index, {.offset = none_of<Offset>});
      partition.error = ErrorCode::unstable_offset_commit;
    }
  }
}

Result<protocol::OffsetDeleteResponse> delete_offsets(const Turn& turn, const protocol::OffsetDeleteRequest& request,
                                                      const std::optional<Names>& subscribed) {
  protocol::OffsetDeleteResponse response;
  std::set<TopicPartition> doomed;
  for (const auto& wanted : request.topics) {
    const metadata::Topic* topic = turn.image.topic(wanted.name);
    auto& results = response.topics.emplace_back(wanted.name).partitions;
    for (const auto& [index] : wanted.partitions) {
      ErrorCode& error = results.emplace_back(index).error;
      if (topic == nullptr || topic->partition(index) == nullptr) {
        error = ErrorCode::unknown_topic_or_partition;
      } else if (!subscribed || subscribed->contains(wanted.name)) {
        error = ErrorCode::group_subscribed_to_topic;
      } else {
        doomed.insert({wanted.name, index});
      }
    }
  }
  KLOG_TRY(
      erase_offsets_if(turn, [&](const TopicPartition& partition, const auto&) { return doomed.contains(partition); }));
  return response;
}

Status erase_all_offsets(const Turn& turn) {
  return erase_offsets_if(turn, [](const auto&, const auto&) { return true; });
}

Status erase_offsets_of_deleted_topics(const Turn& turn) {
  return erase_offsets_if(
      turn, [&](const auto& partition, const auto& offset) { return outlived_its_topic(turn, partition, offset); });
}

Status erase_expired_offsets(const Turn& turn, const Names& subscribed, Timestamp idle_since) {
  return erase_offsets_if(turn, [&](const TopicPartition& partition, const CommittedOffset& offset) {
    if (subscribed.contains(partition.topic) || turn.stored.pending.contains(partition)) return false;
    if (if_set(offset.expire_time)) return offset.expire_time <= turn.wall_time;
    return raw(std::max(offset.commit_time, idle_since)) <=
           raw(turn.wall_time) - to_millis(turn.config.offsets_retention);
  });
}

}  // namespace klog::group
