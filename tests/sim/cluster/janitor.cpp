#include "sim/cluster/janitor.h"

#include <algorithm>

#include "record/record.h"

namespace klog::sim {
namespace {

constexpr const char* compacted_topic = "table";
constexpr const char* retained_topic = "recent";
constexpr std::uint64_t small_segment = 1024, retained_bytes = 2000;

client::Settings patient_settings(SimCluster& cluster) {
  client::Settings settings = cluster.client_settings();
  settings.client_id = "janitor";
  settings.acks = client::Acks::all;
  settings.batch_size = 300;
  settings.request_timeout = 3s;
  settings.delivery_timeout = 10min;
  settings.auto_create_topics = false;
  return settings;
}

// Old versions of ApiVersions carry no client name, so their answers leave out CompactPartitions.
client::Settings newest_versions(SimCluster& cluster) {
  client::Settings settings = cluster.client_settings();
  settings.random_versions = false;
  return settings;
}

const Auditor& cleaned_partition(SimCluster& cluster, std::string_view topic) {
  return *std::ranges::find(cluster.cleaned_partitions(), topic,
                            [](const Auditor& each) -> std::string_view { return each.name().topic; });
}

auto directory_of(SimCluster& cluster, const Auditor& partition, NodeId replica) {
  return cluster.node(replica).host().files().find(fmt::format("{}/{}", data_directory, partition.name()));
}

const log::Log& log_of(SimCluster& cluster, const Auditor& partition, NodeId replica) {
  return cluster.node(replica).replica(partition.key())->log();
}

}  // namespace

Janitor::Janitor(SimCluster& cluster)
    : cluster_{cluster},
      random_{cluster.world().random()},
      producer_{cluster.world().host("janitor").runtime(), patient_settings(cluster),
                [this](const client::Delivery& delivery) { cluster_.check(note(delivery)); }},
      compactor_{cluster.world().host("janitor").runtime(), newest_versions(cluster)},
      write_timer_{cluster.world().host("janitor").runtime().clock},
      order_timer_{cluster.world().host("janitor").runtime().clock} {}

Status Janitor::start(const client::NewTopic& like) {
  const auto create = [&](const char* name, const config::Properties& settings) {
    client::NewTopic topic{.name = name, .partitions = 1, .replicas = like.replicas, .configs = like.configs};
    topic.configs.emplace_back("segment.bytes", std::to_string(small_segment));
    topic.configs.insert(topic.configs.end(), settings.begin(), settings.end());
    return cluster_.create_topic(std::move(topic), Auditor::Batches::cleaned);
  };
  KLOG_TRY(create(compacted_topic,
                  {{"cleanup.policy", "compact"}, {"delete.retention.ms", "0"}, {"min.cleanable.dirty.ratio", "0.1"}}));
  KLOG_TRY(create(retained_topic, {{"retention.bytes", std::to_string(retained_bytes)}}));
  keep_writing();
  keep_ordering();
  return {};
}

// The keys in use move on, so a key that is brought back is not soon written over.
void Janitor::keep_writing() {
  write_timer_.after(cluster_.world().between(0ms, 250ms), [this] {
    const std::string key = std::to_string(written_ / 10 + random_.below(6));
    const auto value = random_.one_in(3) ? std::nullopt : std::optional{std::to_string(written_)};
    table_.erase(key);
    if (value) table_[key] = *value;
    producer_.send(compacted_topic, {.key = key, .value = value, .token = written_++});
    const std::string token = std::to_string(written_);
    producer_.send(retained_topic, {.value = token, .token = written_++});
    keep_writing();
  });
}

// Under faults either call may fail, which promises nothing.
void Janitor::keep_ordering() {
  order_timer_.after(cluster_.world().between(1s, 15s), [this] {
    keep_ordering();
    if (random_.one_in(2)) return compactor_.compact_topic(compacted_topic, [](const auto&) {});
    const Offset committed = cleaned_partition(cluster_, retained_topic).committed();
    const Offset before = std::max(Offset{0}, committed - random_.between(0, 10));
    cluster_.admin().delete_records(retained_topic, {{PartitionId{0}, before}},
                                    lifetime_.guard([this, before](const auto& starts) {
                                      if (starts) trimmed_ = std::max(trimmed_, before);
                                    }));
  });
}

Status Janitor::note(const client::Delivery& delivery) {
  if (delivery.error) return broken("a record for a cleaned topic failed: {}", *delivery.error);
  reported_ += delivery.tokens.size();
  if (delivery.tokens.front() % 2 == 0 || !delivery.base_offset) return {};
  for (std::int64_t index = 0; const std::uint64_t token : delivery.tokens) {
    retained_[*delivery.base_offset + index++] = token;
  }
  return {};
}

Status Janitor::stop() {
  write_timer_.cancel();
  order_timer_.cancel();
  return cluster_.await("the records of the cleaned topics are acknowledged", [this] { return reported_ == written_; });
}

Status Janitor::check() {
  KLOG_TRY(check_tables(false));
  KLOG_TRY(compact_now());
  KLOG_TRY(check_tables(true));
  KLOG_TRY(check_retained());  // Now, as more writes would have retention take the evidence.
  KLOG_TRY(outgrow_large_segments());
  KLOG_TRY(await_retention());
  return check_retained();
}

Status Janitor::compact_now() {
  const auto outcome = std::make_shared<std::optional<Result<client::PartitionOffsets>>>();
  compactor_.compact_topic(compacted_topic, [outcome](auto result) { *outcome = std::move(result); });
  KLOG_TRY(cluster_.await("the topic is compacted", [&] { return outcome->has_value(); }));
  return **outcome ? Status{} : broken("compacting failed after healing: {}", (*outcome)->error());
}

Result<std::map<Offset, Janitor::Entry>> Janitor::read_replica(const Auditor& partition, NodeId replica) {
  const auto directory = directory_of(cluster_, partition, replica);
  std::map<Offset, Entry> entries;
  for (const auto& [name, file] : directory->entries) {
    if (!name.ends_with(".log")) continue;
    for (const record::BatchView batch : record::Batches{file->content}) {
      auto reader = KLOG_TRY(record::RecordReader::open(batch));
      for (record::Record record; reader.next(record);) {
        if (!entries.empty() && record.offset <= entries.rbegin()->first) {
          return broken("the segments of {} on node {} overlap at offset {}", partition.name(), replica, record.offset);
        }
        entries[record.offset] = {std::string{record.key.value_or("")}, std::optional<std::string>{record.value}};
      }
    }
  }
  return entries;
}

Status Janitor::check_tables(bool must_be_bare) {
  const Auditor& partition = cleaned_partition(cluster_, compacted_topic);
  for (const NodeId replica : partition.state().replicas) {
    const auto entries = KLOG_TRY(read_replica(partition, replica));
    Table table;
    for (const auto& [offset, entry] : entries) {
      if (table.erase(entry.key) > 0 && must_be_bare) {
        return broken("node {} has key {} twice after compacting", replica, entry.key);
      }
      if (entry.value) table[entry.key] = *entry.value;
    }
    if (table != table_) {
      return broken("{} on node {} replays to {} keys that are not the {} written", partition.name(), replica,
                    table.size(), table_.size());
    }
  }
  return {};
}

// A segment that follows a truncation can pass its size, and retention takes it only when enough has come after it.
Status Janitor::outgrow_large_segments() {
  const Auditor& partition = cleaned_partition(cluster_, retained_topic);
  const auto all_are_small = [&] {
    return std::ranges::all_of(partition.state().replicas, [&](NodeId replica) {
      return std::ranges::none_of(directory_of(cluster_, partition, replica)->entries, [](const auto& entry) {
        return entry.first.ends_with(".log") && entry.second->content.size() > small_segment;
      });
    });
  };
  if (all_are_small()) return {};
  keep_writing();
  KLOG_TRY(cluster_.await("retention has taken the segments that grew too large", all_are_small));
  return stop();
}

Status Janitor::await_retention() {
  const Auditor& partition = cleaned_partition(cluster_, retained_topic);
  return cluster_.await("retention has shrunk every replica", [&] {
    return std::ranges::all_of(partition.state().replicas, [&](NodeId replica) {
      return log_of(cluster_, partition, replica).size_in_bytes() < retained_bytes + 4 * small_segment;
    });
  });
}

Status Janitor::check_retained() {
  const Auditor& partition = cleaned_partition(cluster_, retained_topic);
  for (const NodeId replica : partition.state().replicas) {
    const Offset start = log_of(cluster_, partition, replica).start_offset();
    if (start < trimmed_) return broken("node {} starts at {}, though {} was trimmed", replica, start, trimmed_);
    const auto entries = KLOG_TRY(read_replica(partition, replica));
    for (const auto& [offset, token] : retained_) {
      if (offset < start || (entries.contains(offset) && entries.at(offset).value == std::to_string(token))) continue;
      return broken("node {} lacks record {} at offset {} of {}", replica, token, offset, partition.name());
    }
  }
  return {};
}

}  // namespace klog::sim
