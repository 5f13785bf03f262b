#include "group/stored.h"

#include "coordinator/record_codec.h"

namespace klog::group {
namespace {

constexpr protocol::Version offset_version_with_expiry = 1;

// Calls `apply` with the key, and with the value unless the record is a tombstone.
template <class Value>
Status replay_as(const record::Record& record, auto apply) {
  const auto key = KLOG_TRY(coordinator::unpack_key<Value>(*record.key));
  std::optional<Value> value;
  if (record.value) value = KLOG_TRY(coordinator::unpack_value<Value>(*record.value));
  apply(key, std::move(value));
  return {};
}

void set_or_erase(auto& map, const auto& key, auto value) {
  if (value) {
    map.insert_or_assign(key, *std::move(value));
  } else {
    map.erase(key);
  }
}

Holding::Since from_shares(const std::vector<TopicShare>& shares, Generation otherwise) {
  Holding::Since partitions;
  for (const TopicShare& share : shares) {
    for (std::size_t i = 0; i < share.partitions.size(); ++i) {
      const bool dated = share.epochs && i < share.epochs->size();
      partitions[{share.topic_id, share.partitions[i]}] = dated ? (*share.epochs)[i] : otherwise;
    }
  }
  return partitions;
}

TopicShare& add_to_shares(std::vector<TopicShare>& shares, metadata::PartitionKey key) {
  if (shares.empty() || shares.back().topic_id != key.topic) shares.push_back({.topic_id = key.topic});
  shares.back().partitions.push_back(key.partition);
  return shares.back();
}

std::vector<TopicShare> to_shares(const Holding::Since& partitions) {
  std::vector<TopicShare> shares;
  for (const auto& [key, since] : partitions) {
    TopicShare& share = add_to_shares(shares, key);
    if (!share.epochs) share.epochs.emplace();
    share.epochs->push_back(since);
  }
  return shares;
}

void replay_target(Stored& stored, const std::string& member, const std::optional<MemberTarget>& value) {
  stored.targets.erase(member);
  if (!value) return;
  Partitions& target = stored.targets[member];
  for (const auto& [key, since] : from_shares(value->topics, {})) target.insert(target.end(), key);
}

void replay_holding(Stored& stored, const std::string& member, const std::optional<MemberAssignment>& value) {
  if (const auto before = stored.holdings.extract(member)) {
    for (const auto& [key, since] : before.mapped().assigned) stored.held.erase(stored.held.find(key));
    for (const auto& [key, since] : before.mapped().revoking) stored.held.erase(stored.held.find(key));
  }
  if (!value) return;
  const Holding& holding = stored.holdings[member] = {.epoch = value->epoch,
                                                      .previous_epoch = value->previous_epoch,
                                                      .progress = value->progress,
                                                      .assigned = from_shares(value->assigned, value->epoch),
                                                      .revoking = from_shares(value->revoking, value->epoch)};
  for (const auto& [key, since] : holding.assigned) stored.held.insert(key);
  for (const auto& [key, since] : holding.revoking) stored.held.insert(key);
}

}  // namespace

// Every kind of key starts with the group.
Result<std::string> group_of(const record::Record& record) {
  GroupKey key = KLOG_TRY(coordinator::unpack_key<GroupEpoch>(record.key.value_or("")));
  return std::move(key.group);
}

Status replay(Stored& stored, const record::Record& record) {
  switch (coordinator::prefix_of(record.key.value_or(""))) {
    case CommittedOffset::format.type:
      return replay_as<CommittedOffset>(record, [&](const OffsetKey& key, auto value) {
        const TopicPartition partition{key.topic, key.partition};
        stored.pending.erase(partition);
        set_or_erase(stored.offsets, partition, std::move(value));
      });
    case ClassicSnapshot::format.type:
      return replay_as<ClassicSnapshot>(record,
                                        [&](const GroupKey&, auto value) { stored.classic = std::move(value); });
    case GroupEpoch::format.type:
      stored.epoch_time = record.timestamp;
      return replay_as<GroupEpoch>(record, [&](const GroupKey&, auto value) { stored.epoch = value; });
    case TargetEpoch::format.type:
      return replay_as<TargetEpoch>(record, [&](const GroupKey&, auto value) { stored.target_epoch = value; });
    case MemberProfile::format.type:
      return replay_as<MemberProfile>(record, [&](const MemberKey& key, auto value) {
        set_or_erase(stored.profiles, key.member, std::move(value));
      });
    case MemberTarget::format.type:
      return replay_as<MemberTarget>(
          record, [&](const MemberKey& key, const auto& value) { replay_target(stored, key.member, value); });
    case MemberAssignment::format.type:
      return replay_as<MemberAssignment>(
          record, [&](const MemberKey& key, const auto& value) { replay_holding(stored, key.member, value); });
    default:
      return {};
  }
}

Status replay_pending(Stored& stored, ProducerId producer, const record::Record& record) {
  if (coordinator::prefix_of(record.key.value_or("")) != CommittedOffset::format.type) return {};
  return replay_as<CommittedOffset>(record, [&](const OffsetKey& key, auto value) {
    if (!value) return;
    std::vector<PendingOffset>& queue = stored.pending[{key.topic, key.partition}];
    std::erase_if(queue, [&](const PendingOffset& each) { return each.producer == producer; });
    queue.push_back({producer, *std::move(value)});
  });
}

void replay_marker(Stored& stored, ProducerId producer, bool commit) {
  for (auto& [partition, queue] : stored.pending) {
    const auto own = std::ranges::find(queue, producer, &PendingOffset::producer);
    if (own == queue.end()) continue;
    if (commit) stored.offsets.insert_or_assign(partition, std::move(own->offset));
    queue.erase(commit ? queue.begin() : own, own + 1);
  }
  std::erase_if(stored.pending, [](const auto& entry) { return entry.second.empty(); });
}

template <class Value>
void Draft::add(const typename Value::Key& key, const Value* value, protocol::Version version) {
  const Bytes packed_key = coordinator::pack_key<Value>(key);
  if (value == nullptr) return batch_.append(now_, packed_key.view(), std::nullopt);
  const Bytes packed_value = coordinator::pack_value(*value, version);
  batch_.append(now_, packed_key.view(), packed_value.view());
}

void Draft::put(const TopicPartition& partition, const CommittedOffset& offset) {
  add({group_, partition.topic, partition.partition}, &offset,
      if_set(offset.expire_time) ? offset_version_with_expiry : CommittedOffset::format.version);
}

void Draft::put(const ClassicSnapshot& snapshot) { add({group_}, &snapshot); }
void Draft::put(const GroupEpoch& epoch) { add({group_}, &epoch); }
void Draft::put(const TargetEpoch& epoch) { add({group_}, &epoch); }
void Draft::put(const std::string& member, const MemberProfile& profile) { add({group_, member}, &profile); }

void Draft::put(const std::string& member, const Partitions& target) {
  MemberTarget value;
  for (const metadata::PartitionKey key : target) add_to_shares(value.topics, key);
  add({group_, member}, &value);
}

void Draft::put(const std::string& member, const Holding& holding) {
  const MemberAssignment value{.epoch = holding.epoch,
                               .previous_epoch = holding.previous_epoch,
                               .progress = holding.progress,
                               .assigned = to_shares(holding.assigned),
                               .revoking = to_shares(holding.revoking)};
  add({group_, member}, &value);
}

void Draft::erase_offset(const TopicPartition& partition) {
  add<CommittedOffset>({group_, partition.topic, partition.partition}, nullptr);
}

void Draft::erase_member(const std::string& member) {
  add<MemberAssignment>({group_, member}, nullptr);
  add<MemberTarget>({group_, member}, nullptr);
  add<MemberProfile>({group_, member}, nullptr);
}

void Draft::erase_group(const Stored& stored) {
  if (stored.classic) add<ClassicSnapshot>({group_}, nullptr);
  if (stored.target_epoch) add<TargetEpoch>({group_}, nullptr);
  if (stored.epoch) add<GroupEpoch>({group_}, nullptr);
}

}  // namespace klog::group
