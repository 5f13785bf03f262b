#include "sim/cluster/archivist.h"

#include <algorithm>

#include "base/strings.h"
#include "log/names.h"

namespace klog::sim {
namespace {

constexpr const char* archive_topic = "archive";
constexpr std::int64_t archive_segment = 1500, kept_on_disk = 2000;

client::Settings archivist_settings(SimCluster& cluster) {
  client::Settings settings = cluster.client_settings();
  settings.client_id = "archivist";
  settings.acks = client::Acks::all;
  settings.request_timeout = 3s;
  settings.timeout = settings.delivery_timeout = 10min;
  settings.auto_create_topics = false;
  settings.offset_reset = client::OffsetReset::earliest;
  settings.partition_fetch_bytes = cluster.world().random().one_in(2) ? 400 : 100'000;
  return settings;
}

}  // namespace

Archivist::Archivist(SimCluster& cluster)
    : cluster_{cluster},
      random_{cluster.world().random()},
      runtime_{cluster.world().host("archivist").runtime()},
      write_timer_{runtime_.clock},
      probe_timer_{runtime_.clock} {}

Status Archivist::start(const client::NewTopic& like) {
  if (random_.one_in(3)) retention_bytes_ = random_.between(kept_on_disk, 15'000);
  client::NewTopic topic{.name = archive_topic, .partitions = 1, .replicas = like.replicas, .configs = like.configs};
  std::erase_if(topic.configs, [](const auto& setting) { return setting.first == "message.timestamp.type"; });
  topic.configs.insert(topic.configs.end(), {{"remote.storage.enable", "true"},
                                             {"segment.bytes", std::to_string(archive_segment)},
                                             {"local.retention.bytes", std::to_string(kept_on_disk)},
                                             {"retention.bytes", std::to_string(retention_bytes_.value_or(-1))}});
  KLOG_TRY(cluster_.create_topic(std::move(topic), Auditor::Batches::cleaned));
  partition_ = &cluster_.cleaned_partitions().back();
  cluster_.add_invariant([this, alive = lifetime_.watch()](const Node& node) -> Status {
    const replication::Partition* replica = alive.expired() ? nullptr : node.replica(partition().key());
    return replica ? check_start(replica->log().start_offset()) : Status{};
  });
  keep_writing();
  keep_probing();
  return {};
}

// Times go back and forth, as those of several machines do.
void Archivist::keep_writing() {
  write_timer_.after(cluster_.world().between(0ms, 200ms), [this] {
    if (producers_.empty() || random_.one_in(80)) {
      producers_.emplace_back(runtime_, archivist_settings(cluster_), [this](const client::Delivery& delivery) {
        if (delivery.error) return cluster_.check(broken("a record for the archive failed: {}", *delivery.error));
        reported_ += delivery.tokens.size();
        for (std::int64_t index = 0; const std::uint64_t token : delivery.tokens) {
          cluster_.check(note(token, delivery.base_offset.value() + index++));
        }
      });
    }
    const Timestamp time{raw(runtime_.clock.wall_time()) - random_.between(0, 2000)};
    const std::string value = std::to_string(entries_.size());
    producers_.back().send(archive_topic, {.value = value, .timestamp = time, .token = entries_.size()});
    entries_.push_back({time});
    keep_writing();
  });
}

Status Archivist::note(std::uint64_t token, Offset offset) {
  std::optional<Offset>& known = entries_.at(token).offset;
  if (tokens_.try_emplace(offset, token).first->second != token || known.value_or(offset) != offset) {
    return broken("record {} of the archive is at offset {}, which is not what was seen before", token, offset);
  }
  known = offset;
  return {};
}

// Under faults a trim or a lookup may fail, which promises nothing.
void Archivist::keep_probing() {
  probe_timer_.after(cluster_.world().between(0s, 4s), [this] {
    keep_probing();
    if (random_.one_in(15)) return trim();
    random_.one_in(3) ? read_afresh() : look_up_a_time();
  });
}

void Archivist::trim() {
  const Offset before{random_.between(0, raw(partition().committed()))};
  trim_asked_ = std::max(trim_asked_, before);
  cluster_.admin().delete_records(archive_topic, {{PartitionId{0}, before}}, [](const auto&) {});
}

void Archivist::look_up_a_time() {
  if (entries_.empty()) return;
  const Timestamp time{raw(random_.pick(entries_).time) + random_.between(-1, 1)};
  const auto check = [this, time, committed = partition().committed()](std::optional<Offset> found) -> Status {
    for (const auto& [offset, token] : tokens_) {
      const bool is_late_enough = entries_[token].time >= time;
      const bool was_passed_over = offset >= highest_start_ && offset < found.value_or(committed);
      if (is_late_enough ? was_passed_over : offset == found) {
        return broken("time {} led to offset {} of the archive, and {} has {}", time, or_none(found), offset,
                      entries_[token].time);
      }
    }
    return {};
  };
  cluster_.admin().list_offsets({{partition().name(), time}}, lifetime_.guard([this, check](const auto& found) {
    if (found) cluster_.check(check(found->front()));
  }));
}

void Archivist::read_afresh() {
  next_ = Offset{0};
  reader_.emplace(runtime_, archivist_settings(cluster_), [this] { cluster_.check(drain()); });
  reader_->assign({{.partition = partition().name(), .start = client::Earliest{}}});
}

Status Archivist::drain() {
  while (true) {
    const std::optional<client::Fetched> fetched = KLOG_TRY(reader_->poll());
    if (!fetched) return {};
    for (const record::Record& record : fetched->records) {
      if (record.offset > std::max(next_, highest_start_)) {
        return broken("the archive gave offset {} in place of {}", record.offset, next_);
      }
      KLOG_TRY(note(parse_integer<std::uint64_t>(record.value.value()).value(), record.offset));
      next_ = successor(record.offset);
    }
  }
}

// Every record takes at most its own batch, so a start that retention chose has this many after it.
Status Archivist::check_start(Offset start) {
  constexpr std::int64_t largest_record = 75;
  highest_start_ = std::max(highest_start_, start);
  if (start <= trim_asked_) return {};
  if (retention_bytes_ && (std::ssize(entries_) - raw(start)) * largest_record >= *retention_bytes_) return {};
  return broken("the archive starts at offset {} of {}, and was trimmed to {}", start, entries_.size(), trim_asked_);
}

Status Archivist::stop() {
  write_timer_.cancel();
  probe_timer_.cancel();
  return cluster_.await("the records of the archive are acknowledged", [this] { return reported_ == entries_.size(); });
}

Status Archivist::check() {
  KLOG_TRY(cluster_.await("every disk holds little of the archive", [this] {
    return std::ranges::all_of(partition().state().replicas, [this](NodeId replica) { return is_trimmed(replica); });
  }));
  read_afresh();
  KLOG_TRY(cluster_.await("the archive is read to its end",
                          [this] { return reader_->position(partition().name()) == partition().committed(); }));
  if (std::ssize(entries_) != raw(partition().committed())) {
    return broken("{} records went to the archive, which ends at {}", entries_.size(), partition().committed());
  }
  KLOG_TRY(check_producers());
  return cluster_.await("the store holds only what the tiers name", [this] { return store_is_tidy(); });
}

// Its first segment is within the limit, or reaches past the tier. Only the leader's segments decide where that ends.
bool Archivist::is_trimmed(NodeId replica) {
  const auto directory =
      cluster_.node(replica).host().files().find(fmt::format("{}/{}", data_directory, partition().name()));
  std::vector<std::pair<Offset, std::int64_t>> segments;
  std::int64_t size = 0;
  for (const auto& [name, file] : directory->entries) {
    const auto parsed = log::parse_segment_file_name(name);
    if (parsed && !parsed->index) size += segments.emplace_back(parsed->base, std::ssize(file->content)).second;
  }
  const Offset dealt_with = std::max(cluster_.tiers().tier(partition().key()).end(), highest_start_);
  if (replica == partition().state().leader && segments.back().first > dealt_with) return false;
  return size - segments.front().second < kept_on_disk || segments[1].first > dealt_with;
}

Status Archivist::check_producers() {
  const auto state_on = [this](NodeId replica) {
    log::Producers::Table table = log_of(replica).producers().table();
    for (auto& [id, producer] : table) producer.last_seen = {};
    return table;
  };
  const metadata::Nodes& replicas = partition().state().replicas;
  for (const NodeId replica : replicas) {
    if (state_on(replica) == state_on(replicas.front())) continue;
    return broken("nodes {} and {} know different things of the archive's producers", replicas.front(), replica);
  }
  return {};
}

bool Archivist::store_is_tidy() {
  std::size_t named = 0;
  for (const Auditor& each : cluster_.cleaned_partitions())
    named += 2 * cluster_.tiers().tier(each.key()).segments.size();
  return cluster_.store().unfinished.empty() && cluster_.store().objects.size() == named;
}

Status Archivist::check_deletion() {
  reader_.reset();
  for (const auto& [id, topic] : cluster_.nodes().front().broker()->image().topics()) {
    if (topic.configs.contains("remote.storage.enable"))
      cluster_.admin().delete_topic(topic.name, [](const Status&) {});
  }
  return cluster_.await("no object is left of the deleted topics", [this] { return cluster_.store().is_empty(); });
}

}  // namespace klog::sim
