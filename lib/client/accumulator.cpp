#include "client/accumulator.h"

#include "client/errors.h"

namespace klog::client {

Accumulator::Accumulator(Runtime runtime, const Settings& settings, Cluster& cluster, Ledger& ledger)
    : runtime_{runtime}, settings_{settings}, cluster_{cluster}, ledger_{ledger} {}

Accumulator::Topic& Accumulator::topic_named(std::string_view name) {
  if (const auto found = topics_.find(name); found != topics_.end()) return found->second;
  Topic& topic = topics_.try_emplace(std::string{name}, cluster_.watch(name)).first->second;
  topic.turn = runtime_.random.next();  // Or many short-lived producers would all start at partition 0.
  return topic;
}

bool Accumulator::add(std::string_view name, std::span<const OutgoingRecord> records) {
  Topic& topic = topic_named(name);
  const Instant now = runtime_.clock.now();
  const Timestamp wall_time = runtime_.clock.wall_time();
  bool news = false;
  for (const OutgoingRecord& record : records) {
    // A partition that we do not know may have been added since. Later records queue behind, to keep their order.
    if (topic.parked || topic.rotation.empty() || (record.partition && !topic.state.partition(*record.partition))) {
      park(topic, record, wall_time);
      news = true;
    } else {
      news |= route(topic, record, wall_time, now);
    }
  }
  return news;
}

void Accumulator::turn_away(std::string_view name, std::span<const OutgoingRecord> records, Error why) {
  if (records.empty()) return;
  const Topic& topic = topic_named(name);
  reject(topic, records, std::move(why));
  ledger_.reports.back().taken = false;
}

void Accumulator::abandon(const Error& why) {
  for (PartitionQueue* queue : active_) {
    while (!queue->empty()) queue->fail_oldest(why);
  }
  for (auto& [name, topic] : topics_) {
    if (const std::unique_ptr<RecordBuffer> parked = std::move(topic.parked)) {
      ledger_.bytes -= parked->size();
      reject(topic, parked->records(), why);
    }
  }
}

void Accumulator::count_partitions(std::string_view name, Callback<Result<std::size_t>> done) {
  Topic& topic = topic_named(name);
  topic.counters.push_back(std::move(done));
  await_metadata(topic);
}

void Accumulator::await_metadata(Topic& topic) {
  if (topic.waiting_since) return;
  topic.waiting_since = runtime_.clock.now();
  cluster_.refresh_for(topic.state);
}

void Accumulator::park(Topic& topic, OutgoingRecord record, Timestamp wall_time) {
  if (!topic.parked) topic.parked = std::make_unique<RecordBuffer>();
  record.timestamp = record.timestamp.value_or(wall_time);
  const std::size_t before = topic.parked->size();
  topic.parked->add(record);
  ledger_.bytes += topic.parked->size() - before;
  await_metadata(topic);
}

void Accumulator::unpark(Topic& topic, const std::optional<Error>& failure) {
  const Instant since = *std::exchange(topic.waiting_since, std::nullopt);
  Result<std::size_t> count = topic.state.info().partitions.size();
  if (failure) count = fail(*failure);
  for (auto& counter : std::exchange(topic.counters, {})) {
    runtime_.clock.defer(lifetime_.guard([counter = std::move(counter), count]() mutable { counter(count); }));
  }
  const std::unique_ptr<RecordBuffer> parked = std::move(topic.parked);
  if (!parked) return;
  ledger_.bytes -= parked->size();
  if (failure) return reject(topic, parked->records(), *failure);
  for (const OutgoingRecord& record : parked->records()) route(topic, record, {}, since);
}

void Accumulator::use_metadata() {
  for (auto& [name, topic] : topics_) {
    plan_rotation(topic);
    if (!topic.waiting_since) continue;
    // What was known before may lack the very partition that is waited for.
    const bool is_described = topic.state.known() && cluster_.is_reachable();
    const std::optional<Error> verdict = is_described ? std::nullopt : cluster_.verdict_on(topic.state);
    if (is_described || verdict) {
      unpark(topic, verdict);
    } else {
      cluster_.refresh_for(topic.state);
    }
  }
}

Instant Accumulator::expire(Instant now) {
  const Duration patience = std::min(settings_.timeout, settings_.delivery_timeout);
  Instant next = now + forever;
  for (auto& [name, topic] : topics_) {
    if (!topic.waiting_since) continue;
    if (now < *topic.waiting_since + patience) {
      next = std::min(next, *topic.waiting_since + patience);
    } else {
      unpark(topic, gave_up(patience, cluster_.explain(topic.state, std::nullopt)));
    }
  }
  return next;
}

// Records that may go anywhere keep away from partitions without a leader, unless strict turns were asked for.
void Accumulator::plan_rotation(Topic& topic) {
  const std::vector<PartitionInfo>& partitions = topic.state.info().partitions;
  if (topic.slots.size() < partitions.size()) topic.slots.resize(partitions.size());
  const bool choosy = settings_.partitioning != Partitioning::round_robin &&
                      std::ranges::any_of(partitions, [](const PartitionInfo& one) { return one.leader.has_value(); });
  topic.rotation.clear();
  for (const PartitionInfo& partition : partitions) {
    if (partition.leader || !choosy) topic.rotation.push_back(partition.id);
  }
  if (!topic.rotation.empty()) topic.turn %= topic.rotation.size();
}

PartitionId Accumulator::choose_partition(Topic& topic, const OutgoingRecord& record) {
  if (record.partition) return *record.partition;
  const TopicInfo& info = topic.state.info();
  if (settings_.partitioner) return settings_.partitioner(info.name, record.key, record.value, info.partitions.size());
  if (record.key) {
    if (const auto bound = partition_of(settings_.partitioning, record.key, info.partitions.size())) return *bound;
  }
  if (++topic.turn == topic.rotation.size()) {
    topic.turn = 0;
    if (topic.rotation.size() < info.partitions.size()) cluster_.refresh();  // The others may be back.
  }
  return topic.rotation[topic.turn];
}

bool Accumulator::route(Topic& topic, const OutgoingRecord& record, Timestamp wall_time, Instant now) {
  if (const std::size_t size = content_size(record); size > settings_.max_record_size) {
    reject(topic, {&record, 1},
           {ErrorCode::message_too_large,
            fmt::format("a record of {} bytes is above this client's limit of {}", size, settings_.max_record_size),
            "raise the client setting max.request.size"});
    return true;
  }
  const PartitionId id = choose_partition(topic, record);
  const TopicInfo& info = topic.state.info();
  const auto index = static_cast<std::size_t>(raw(id));
  if (index >= info.partitions.size()) {
    reject(topic, {&record, 1}, no_such_partition({info.name, id}, info.partitions.size()));
    return true;
  }
  Slot& slot = topic.slots[index];
  if (!slot.active) {
    if (!slot.queue) slot.queue = std::make_unique<PartitionQueue>(topic.state, id, settings_, ledger_);
    slot.active = true;
    active_.push_back(slot.queue.get());
  }
  return slot.queue->append(record, record.timestamp.value_or(wall_time), now);
}

void Accumulator::reject(const Topic& topic, std::span<const OutgoingRecord> records, Error error) {
  Ledger::Report report{.delivery = {.topic = topic.state.info().name, .error = std::move(error)}};
  for (const OutgoingRecord& record : records) report.tokens.push_back(record.token);
  ledger_.reports.push_back(std::move(report));
}

const std::vector<PartitionQueue*>& Accumulator::active() {
  std::erase_if(active_, [this](const PartitionQueue* queue) {
    if (!queue->empty()) return false;
    topics_.at(queue->topic().info().name).slots[static_cast<std::size_t>(raw(queue->id()))].active = false;
    return true;
  });
  return active_;
}

}  // namespace klog::client
