#include "console/picture.h"

#include <algorithm>

namespace klog::console {
namespace {

// A group keeps its history while its coordinator changes.
constexpr int samples_a_group_may_miss = 3;

template <class Sample>
void remember(std::deque<Sample>& history, Sample sample) {
  history.push_back(sample);
  if (history.size() > history_length) history.pop_front();
}

}  // namespace

void Picture::take_activity(NodeId broker, const Activity& activity, Instant now) {
  BrokerPicture& seen = brokers[broker];
  const auto count = [&](double Traffic::* figure, std::int64_t counter) {
    const double before = std::exchange(seen.total.*figure, static_cast<double>(counter));
    const double seconds = std::chrono::duration<double>{now - seen.heard}.count();
    // A broker that has started again counts from 0.
    seen.rate.*figure = seen.answers ? std::max(0.0, (seen.total.*figure - before) / seconds) : 0;
  };
  if (!seen.answers || now - seen.heard > 900ms) {
    count(&Traffic::records_in, activity.records_in);
    count(&Traffic::bytes_in, activity.bytes_in);
    count(&Traffic::bytes_out, activity.bytes_out);
    seen.heard = now;
  }
  seen.answers = true;

  const auto earlier = std::exchange(seen.replicas, {});
  for (const Activity::Replica& each : activity.replicas) {
    const auto last = earlier.find({each.topic_id, each.partition_index});
    const bool is_held = last != earlier.end() && each.last_stable_offset < each.high_watermark &&
                         each.last_stable_offset == last->second.last_stable_offset;
    seen.replicas[{each.topic_id, each.partition_index}] = {each, is_held ? last->second.sightings_held + 1 : 0};
  }
  for (const Activity::Group& each : activity.groups) {
    GroupPicture& group = groups[each.group_id];
    group.listing = {each.group_id, each.state, each.protocol, each.protocol_type, broker};
    group.committed = each.committed;
    group.missed = 0;
  }
}

void Picture::take_silence(NodeId broker) {
  brokers[broker].answers = false;
  brokers[broker].rate = {};
}

void Picture::take_topics(std::vector<client::TopicInfo> all) {
  topics = std::move(all);
  std::ranges::sort(topics, {}, &client::TopicInfo::name);
}

void Picture::sample(Timestamp now) {
  Traffic sum{now};
  for (const auto& [id, broker] : brokers) {
    sum.records_in += broker.rate.records_in;
    sum.bytes_in += broker.rate.bytes_in;
    sum.bytes_out += broker.rate.bytes_out;
  }
  remember(traffic, sum);
  for (auto& [name, group] : groups) {
    if (answers(group.listing.coordinator)) ++group.missed;
    if (const auto offsets = lag(group)) remember(group.history, {now, *offsets});
  }
  std::erase_if(groups, [](const auto& each) { return each.second.missed > samples_a_group_may_miss; });
}

const client::TopicInfo* Picture::topic(std::string_view name) const {
  const auto found = std::ranges::lower_bound(topics, name, {}, &client::TopicInfo::name);
  return found != topics.end() && found->name == name ? &*found : nullptr;
}

const ReplicaPicture* Picture::replica(const client::TopicInfo& topic, PartitionId partition, NodeId broker) const {
  const auto seen = brokers.find(broker);
  if (seen == brokers.end()) return nullptr;
  const auto found = seen->second.replicas.find({topic.id, partition});
  return found != seen->second.replicas.end() ? &found->second : nullptr;
}

const ReplicaPicture* Picture::best_replica(const client::TopicInfo& topic,
                                            const client::PartitionInfo& partition) const {
  const ReplicaPicture* best = nullptr;
  for (const NodeId broker : partition.replicas) {
    const ReplicaPicture* each = replica(topic, partition.id, broker);
    if (each != nullptr && broker == partition.leader) return each;
    if (each != nullptr && (best == nullptr || each->high_watermark > best->high_watermark)) best = each;
  }
  return best;
}

const ReplicaPicture* Picture::best_replica(const TopicPartition& name) const {
  const client::TopicInfo* info = topic(name.topic);
  const auto index = static_cast<std::size_t>(raw(name.partition));
  return info != nullptr && index < info->partitions.size() ? best_replica(*info, info->partitions[index]) : nullptr;
}

std::optional<std::string> Picture::tell_of_hold(const TopicPartition& name) const {
  const ReplicaPicture* log = best_replica(name);
  if (log == nullptr || !log->held_at()) return std::nullopt;
  return fmt::format("an open transaction holds back {} from offset {} on; see 'klog txns list --open'", name,
                     *log->held_at());
}

std::optional<std::int64_t> Picture::lag(const GroupPicture& group) const {
  std::optional<std::int64_t> sum;
  for (const auto& [name, offset] : group.committed) {
    if (const ReplicaPicture* log = best_replica(name))
      sum =
          sum.value_or(0) + (log->high_watermark - std::min(std::max(offset, log->start_offset), log->high_watermark));
  }
  return sum;
}

}  // namespace klog::console
