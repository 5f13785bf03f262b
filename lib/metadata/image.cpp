#include "metadata/image.h"

#include <algorithm>
#include <ranges>

#include "metadata/topic_name.h"

namespace klog::metadata {
namespace {

template <class... Args>
std::unexpected<Error> misfit(fmt::format_string<Args...> format, Args&&... args) {
  return fail(ErrorCode::corrupt_message, fmt::format(format, std::forward<Args>(args)...));
}

template <class Map>
auto* find_in(Map& map, const auto& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

void touch_partitions(const Topic& topic, std::optional<NodeId> host, Changes& changes) {
  for (PartitionId index{}; const Partition* partition = topic.partition(index); index = successor(index)) {
    if (!host || contains(partition->replicas, *host)) changes.partitions.insert({topic.id, index});
  }
}

}  // namespace

Status Image::replay(const Record& record, Changes& changes) {
  return std::visit([&](const auto& each) { return apply(each, changes); }, record);
}

Status Image::replay(const Records& records, Changes& changes) {
  for (const Record& record : records) KLOG_TRY(replay(record, changes));
  return {};
}

Records Image::snapshot() const {
  Records records;
  for (const auto& [id, broker] : brokers_) records.emplace_back(BrokerRegistered{broker});
  for (const auto& [id, configs] : broker_configs_) records.emplace_back(BrokerConfigured{id, configs});
  for (const auto& [id, topic] : topics_) records.emplace_back(TopicCreated{topic});
  records.emplace_back(ProducerIdsAllocated{next_producer_id_});
  for (const auto& [key, tier] : tiers_) {
    records.emplace_back(TierChanged{key, tier.revision, tier.leader_epoch, tier.start, tier.segments, tier.forsaken});
  }
  if (last_revision_ != Revision{}) records.emplace_back(RevisionsUsed{last_revision_});
  for (const auto& [id, epoch] : removed_brokers_) records.emplace_back(BrokerRemoved{id, epoch});
  if (!acls_.all().empty()) records.emplace_back(AclsChanged{.added = {acls_.all().begin(), acls_.all().end()}});
  for (const auto& [name, credentials] : users_) {
    const auto each = std::views::values(credentials);
    records.emplace_back(UserChanged{name, {each.begin(), each.end()}});
  }
  return records;
}

const Broker* Image::broker(NodeId id) const { return find_in(brokers_, id); }

BrokerEpoch Image::last_broker_epoch(NodeId id) const {
  if (const Broker* registered = broker(id)) return registered->epoch;
  const BrokerEpoch* removed = find_in(removed_brokers_, id);
  return removed ? *removed : BrokerEpoch{0};
}

const Configs& Image::broker_configs(std::optional<NodeId> id) const {
  static const Configs none;
  const Configs* found = find_in(broker_configs_, id);
  return found ? *found : none;
}

const Topic* Image::topic(TopicId id) const { return find_in(topics_, id); }

const Topic* Image::topic(std::string_view name) const {
  const TopicId* id = find_in(names_, name);
  return id ? topic(*id) : nullptr;
}

const Topic* Image::colliding_topic(std::string_view name) const {
  const TopicId* id = find_in(folded_names_, fold_topic_name(name));
  return id ? topic(*id) : nullptr;
}

const Partition* Image::partition(TopicId id, PartitionId partition) const {
  const Topic* found = topic(id);
  return found ? found->partition(partition) : nullptr;
}

const Tier& Image::tier(PartitionKey key) const {
  static const Tier none;
  const Tier* found = find_in(tiers_, key);
  return found ? *found : none;
}

Status Image::apply(const BrokerRegistered& record, Changes& changes) {
  const Broker& next = record.broker;
  if (const Broker* last = broker(next.id); last && last->epoch >= next.epoch) {
    return misfit("broker {} registers with epoch {} after epoch {}", next.id, next.epoch, last->epoch);
  }
  brokers_[next.id] = next;
  removed_brokers_.erase(next.id);
  changes.brokers.insert(next.id);
  return {};
}

Status Image::apply(const BrokerChanged& record, Changes& changes) {
  Broker* broker = find_in(brokers_, record.id);
  if (!broker || broker->epoch != record.epoch) {
    return misfit("broker {} changes, but is not registered with epoch {}", record.id, record.epoch);
  }
  broker->fenced = record.fenced;
  broker->stopping = record.stopping;
  changes.brokers.insert(record.id);
  return {};
}

Status Image::apply(const TopicCreated& record, Changes& changes) {
  const Topic& wanted = record.topic;
  // The name becomes a path on every broker, so it is checked once more here.
  if (const Status valid = validate_topic_name(wanted.name); !valid) return misfit("{}", valid.error().cause);
  if (!wanted.id || topic(wanted.id) || colliding_topic(wanted.name)) {
    return misfit("topic '{}' is created, but its name or its id {} is taken", wanted.name, wanted.id);
  }
  if (wanted.partitions.empty()) return misfit("topic '{}' is created without partitions", wanted.name);
  names_[wanted.name] = wanted.id;
  folded_names_[fold_topic_name(wanted.name)] = wanted.id;
  Topic& created = topics_[wanted.id] = {.id = wanted.id, .name = wanted.name, .configs = wanted.configs};
  return add_partitions(created, wanted.partitions, changes);
}

Status Image::apply(const TopicGrown& record, Changes& changes) {
  Topic* topic = find_in(topics_, record.id);
  if (!topic) return misfit("topic {} grows, but does not exist", record.id);
  return add_partitions(*topic, record.added, changes);
}

Status Image::apply(const TopicRemoved& record, Changes& changes) {
  const Topic* removed = topic(record.id);
  if (!removed) return misfit("topic {} is removed, but does not exist", record.id);
  PartitionId index{};
  for (const Partition& partition : removed->partitions) {
    replica_count_ -= partition.replicas.size();
    const PartitionKey key{record.id, std::exchange(index, successor(index))};
    changes.partitions.insert(key);
    if (const auto tier = tiers_.extract(key)) {
      remote_segment_count_ -= tier.mapped().segments.size();
      changes.littered.insert(key);
    }
  }
  partition_count_ -= removed->partitions.size();
  changes.topics.insert(record.id);
  names_.erase(removed->name);
  folded_names_.erase(fold_topic_name(removed->name));
  topics_.erase(record.id);
  return {};
}

Status Image::apply(const PartitionChanged& record, Changes& changes) {
  const auto [id, index] = record.key;
  Topic* topic = find_in(topics_, id);
  if (!topic || !topic->partition(index)) {
    return misfit("partition {} of topic {} changes, but does not exist", index, id);
  }
  Partition& last = topic->partitions[static_cast<std::size_t>(raw(index))];
  const Partition& next = record.state;
  const Epoch lowest = next.leader == last.leader ? last.leader_epoch : successor(last.leader_epoch);
  if (next.epoch <= last.epoch || next.leader_epoch < lowest) {
    return misfit("{}-{} changes without a new epoch: partition epoch {} to {}, leader epoch {} to {}", topic->name,
                  index, last.epoch, next.epoch, last.leader_epoch, next.leader_epoch);
  }
  KLOG_TRY(check(*topic, index, next));
  replica_count_ = replica_count_ - last.replicas.size() + next.replicas.size();
  last = next;
  changes.partitions.insert(record.key);
  return {};
}

Status Image::apply(const ProducerIdsAllocated& record, Changes& /*changes*/) {
  if (record.next < next_producer_id_) {
    return misfit("the next producer id falls from {} to {}", next_producer_id_, record.next);
  }
  next_producer_id_ = record.next;
  return {};
}

Status Image::apply(const TopicConfigured& record, Changes& changes) {
  Topic* topic = find_in(topics_, record.id);
  if (!topic) return misfit("topic {} gets new settings, but does not exist", record.id);
  topic->configs = record.configs;
  touch_partitions(*topic, std::nullopt, changes);
  return {};
}

Status Image::apply(const BrokerConfigured& record, Changes& changes) {
  if (record.id && !broker(*record.id)) return misfit("broker {} gets new settings, but is not registered", *record.id);
  broker_configs_[record.id] = record.configs;
  if (record.configs.empty()) broker_configs_.erase(record.id);
  for (const auto& [id, topic] : topics_) touch_partitions(topic, record.id, changes);
  return {};
}

Status Image::apply(const TierChanged& record, Changes& changes) {
  const auto broken = [&](std::string_view fault) {
    return misfit("the tier of partition {} of topic {} {}", record.key.partition, record.key.topic, fault);
  };
  if (!partition(record.key)) return broken("changes, but does not exist");
  Tier& tier = tiers_[record.key];
  if (record.revision <= tier.revision) return broken("changes without a new revision");
  if (record.added.empty() && tier.revision != Revision{}) changes.littered.insert(record.key);
  changes.partitions.insert(record.key);
  last_revision_ = std::max(last_revision_, record.revision);

  const auto kept = std::ranges::upper_bound(tier.segments, record.start, {}, &RemoteSegment::end);
  for (const RemoteSegment& gone : std::span{tier.segments.begin(), kept}) tier.size -= gone.size;
  remote_segment_count_ -= static_cast<std::size_t>(kept - tier.segments.begin());
  tier.segments.erase(tier.segments.begin(), kept);
  tier.revision = record.revision;
  tier.leader_epoch = record.leader_epoch;
  tier.start = record.start;
  tier.forsaken = std::max(tier.forsaken, record.forsaken);
  for (const RemoteSegment& segment : record.added) {
    const bool follows_on = tier.segments.empty() ? segment.base <= tier.start : segment.base == tier.end();
    if (!follows_on || segment.end <= tier.end()) return broken("gets a segment out of order");
    tier.segments.push_back(segment);
    tier.size += segment.size;
    ++remote_segment_count_;
  }
  return {};
}

Status Image::apply(const RevisionsUsed& record, Changes& /*changes*/) {
  last_revision_ = std::max(last_revision_, record.last);
  return {};
}

Status Image::apply(const BrokerRemoved& record, Changes& changes) {
  Changes hosted;
  for (const auto& [id, topic] : topics_) touch_partitions(topic, record.id, hosted);
  if (!hosted.empty()) return misfit("broker {} is removed, but has replicas", record.id);
  brokers_.erase(record.id);
  broker_configs_.erase(record.id);
  removed_brokers_[record.id] = record.epoch;
  changes.brokers.insert(record.id);
  return {};
}

Status Image::apply(const AclsChanged& record, Changes& changes) {
  changes.acls = true;
  for (const security::Acl& acl : record.removed) acls_.remove(acl);
  for (const security::Acl& acl : record.added) acls_.add(acl);
  return {};
}

Status Image::apply(const UserChanged& record, Changes& /*changes*/) {
  users_.erase(record.name);
  for (const security::Credential& credential : record.credentials) {
    if (const Status sound = credential.check(); !sound) return misfit("{}", sound.error().cause);
    users_[record.name][credential.mechanism] = credential;
  }
  return {};
}

Status Image::add_partitions(Topic& topic, const std::vector<Partition>& added, Changes& changes) {
  changes.topics.insert(topic.id);
  for (const Partition& partition : added) {
    const auto index = static_cast<PartitionId>(topic.partitions.size());
    KLOG_TRY(check(topic, index, partition));
    topic.partitions.push_back(partition);
    ++partition_count_;
    replica_count_ += partition.replicas.size();
    changes.partitions.insert({topic.id, index});
  }
  return {};
}

// What readers of the image rely on without looking.
Status Image::check(const Topic& topic, PartitionId index, const Partition& partition) const {
  const auto broken = [&](std::string_view fault) { return misfit("{}-{} {}", topic.name, index, fault); };
  const auto registered = [&](NodeId node) { return brokers_.contains(node); };
  const auto assigned = [&](NodeId node) { return contains(partition.replicas, node); };

  if (partition.replicas.empty()) return broken("has no replicas");
  if (!std::ranges::all_of(partition.replicas, registered)) return broken("has a replica on an unknown broker");
  for (const Nodes* nodes : {&partition.adding, &partition.removing, &partition.isr, &partition.eligible,
                             &partition.last_known, &partition.origin}) {
    if (!std::ranges::all_of(*nodes, assigned)) return broken("names a broker that is not among its replicas");
  }
  if (partition.leader ? !contains(partition.isr, *partition.leader) : !partition.isr.empty()) {
    return broken("has an ISR that does not go with its leader");
  }
  return {};
}

}  // namespace klog::metadata
