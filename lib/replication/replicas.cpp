#include "replication/replicas.h"

#include "metadata/overrides.h"

namespace klog::replication {
namespace {

constexpr Duration pause_for_room = 1s;

// A broker may miss that it was dropped from a partition, and find itself being added again with its old log.
// Tombstones went without it meanwhile, so a compacted log would bring deleted keys back. Dropping starts a new leader
// epoch, and no leader counts on a replica that has not followed it yet, so that is when the log can go.
bool may_be_left_over(const Partition* hosted, const metadata::Partition& state, NodeId self) {
  const auto is_among = [self](const metadata::Nodes& nodes) { return metadata::contains(nodes, self); };
  const bool is_counted_on = is_among(state.isr) || is_among(state.eligible) || is_among(state.last_known);
  const bool has_followed = hosted != nullptr && hosted->leader_epoch() == state.leader_epoch;
  return is_among(state.adding) && !is_counted_on && !has_followed;
}

}  // namespace

Replicas::Replicas(const Parts& parts)
    : parts_{parts},
      clock_{parts.runtime.clock, std::min(parts.config.replica_lag_time, parts.config.session_timeout) / 4},
      isr_keeper_{parts.runtime, clock_, parts.control, parts.config.replica_lag_time,
                  [this](metadata::PartitionKey key) { return find(key).get(); }},
      context_{.self = parts.self.node,
               .logger = parts.runtime.logger,
               .clock = clock_,
               .isr_keeper = isr_keeper_,
               .turnover = turnover_},
      healer_{{.runtime = parts.runtime,
               .self = parts.self.node,
               .control = parts.control,
               .store = parts.store,
               .find = [this](metadata::PartitionKey key) { return find(key).get(); },
               .may_lose_records =
                   [this](metadata::PartitionKey key) {
                     const auto config = config_of(*parts_.control.image().topic(key.topic));
                     return config && config->unclean_leader_election;
                   },
               .take_down = [this](metadata::PartitionKey key) { take_down(key); },
               .bring_up = [this](metadata::PartitionKey key) { bring_up(key); }}},
      retry_{parts.runtime.clock} {
  parts.server.serve(net::Service::replication,
                     lifetime_.guard([this](std::unique_ptr<net::Link> link) { accept_follower(std::move(link)); }));
}

Replicas::~Replicas() {
  pullers_.clear();
  feeds_.clear();
  for (const auto& [key, partition] : partitions_) partition->retire();
}

Status Replicas::apply(const metadata::Changes& changes) {
  if (changes.everything) KLOG_TRY(apply_everything());
  // Removals come first, since a new topic may have the name of one that is going.
  for (const metadata::PartitionKey key : changes.partitions) {
    if (parts_.control.image().partition(key) == nullptr) KLOG_TRY(drop(key));
  }
  for (const metadata::PartitionKey key : changes.partitions) KLOG_TRY(reconcile(key));

  if (!changes.brokers.empty()) {
    // A follower that has caught up may have been waiting only to be unfenced.
    for (const auto& [key, partition] : partitions_) {
      if (partition->leads()) isr_keeper_.review(*partition);
    }
  }
  std::erase_if(pullers_, [](const auto& entry) { return entry.second.is_idle(); });
  for (auto& [follower, feed] : feeds_) feed.retry_early_streams();
  healer_.review();
  return {};
}

Status Replicas::apply_everything() {
  const metadata::Image& image = parts_.control.image();
  for (const log::Log* log : parts_.store.logs()) {
    const metadata::PartitionKey key{log->topic_id(), log->name().partition};
    if (image.partition(key) == nullptr) KLOG_TRY(drop(key));
  }
  for (const auto& [key, damage] : std::map{parts_.store.damaged()}) {
    if (image.partition(key.first, key.second) == nullptr) KLOG_TRY(drop({key.first, key.second}));
  }
  for (const auto& [id, topic] : image.topics()) {
    for (std::int32_t index = 0; index < std::ssize(topic.partitions); ++index) {
      KLOG_TRY(reconcile({id, PartitionId{index}}));
    }
  }
  return {};
}

// Changes arrive merged, so this looks only at the final state.
Status Replicas::reconcile(metadata::PartitionKey key) {
  const metadata::Image& image = parts_.control.image();
  const metadata::Partition* state = image.partition(key);
  const bool lacked_room = !put_off_.empty();
  put_off_.erase(key);
  if (state == nullptr || !metadata::contains(state->replicas, context_.self)) return drop(key);

  if (healer_.holds_down(key)) return {};

  const log::Log* log = parts_.store.find(key.topic, key.partition);
  if (log != nullptr && may_be_left_over(find(key).get(), *state, context_.self)) {
    const config::TopicConfig config = KLOG_TRY(config_of(*image.topic(key.topic)));
    if (config.compacted || log->cleaning().cleaned.end > Offset{0}) KLOG_TRY(drop(key));
  }

  const Result<Partition*> hosted = host(*image.topic(key.topic), key.partition);
  if (!hosted && hosted.error().code != ErrorCode::no_space) return fail(hosted.error());
  if (!hosted) {
    if (!lacked_room) context_.logger.warn("a partition waits for room: {}", hosted.error());
    put_off(key);
    return {};
  }
  Partition& partition = **hosted;
  // Even under the same leader, a new epoch means that the logs must be compared again.
  const bool new_epoch = partition.leader_epoch() != state->leader_epoch;
  if (new_epoch) unfollow(partition);
  partition.update(*state, image.tier(key));
  if (new_epoch) follow(partition);
  return {};
}

// Settings apply before the state does: the controller chose the eligible replicas by the new min.insync.replicas.
Result<Partition*> Replicas::host(const metadata::Topic& topic, PartitionId index) {
  const metadata::PartitionKey key{topic.id, index};
  const config::TopicConfig config = KLOG_TRY(config_of(topic));
  log::Log* log = parts_.store.find(topic.id, index);
  if (log != nullptr) {
    log->configure(config);  // Even if they are the defaults, since a log that was just opened waits to be told.
  } else {
    log = KLOG_TRY(parts_.store.create(topic.id, {topic.name, index}, config));
  }
  if (const auto hosted = find(key)) return hosted.get();
  return partitions_.emplace(key, std::make_shared<Partition>(context_, *log)).first->second.get();
}

Result<config::TopicConfig> Replicas::config_of(const metadata::Topic& topic) const {
  return parts_.config.topic_defaults.with(
      metadata::overrides_of(parts_.control.image(), context_.self, topic.configs));
}

Status Replicas::drop(metadata::PartitionKey key) {
  take_down(key);
  if (const log::Log* log = parts_.store.find(key.topic, key.partition)) {
    context_.logger.info("deleting {}, which this broker no longer holds", log->name());
  }
  return parts_.store.remove(key.topic, key.partition);
}

void Replicas::take_down(metadata::PartitionKey key) {
  const auto hosted = partitions_.extract(key);
  if (!hosted) return;
  unfollow(*hosted.mapped());
  hosted.mapped()->retire();
}

// As if its metadata had changed, so that all who use the partition take note.
void Replicas::bring_up(metadata::PartitionKey key) { parts_.on_return({.partitions = {key}}); }

void Replicas::put_off(metadata::PartitionKey key) {
  put_off_.insert(key);
  if (!retry_.pending()) retry_.after(pause_for_room, [this] { parts_.on_return({.partitions = put_off_}); });
}

void Replicas::follow(Partition& partition) {
  if (partition.leader().value_or(context_.self) == context_.self) return;
  const metadata::Broker* leader = parts_.control.image().broker(*partition.leader());
  if (leader == nullptr) return;
  // A leader's new run may listen elsewhere. Each partition of the old one has a new epoch, and will come through here.
  const auto known = pullers_.find(leader->id);
  if (known != pullers_.end() && known->second.leader_run() != leader->epoch) pullers_.erase(known);
  pullers_.try_emplace(leader->id, parts_.runtime, parts_.config, parts_.self, *parts_.control.broker_epoch(), *leader)
      .first->second.follow(partition);
}

void Replicas::unfollow(const Partition& partition) {
  if (!partition.leader()) return;
  if (const auto puller = pullers_.find(*partition.leader()); puller != pullers_.end()) {
    puller->second.unfollow(partition.key());
  }
}

void Replicas::accept_follower(std::unique_ptr<net::Link> link) {
  const NodeId follower = link->peer().node;
  feeds_.erase(follower);
  feeds_.try_emplace(follower, parts_.runtime, parts_.config, pacer_, std::move(link),
                     Feed::Handlers{.find = [this](metadata::PartitionKey key) { return find(key); },
                                    .on_heard = [this] { heard_follower_ = clock_.now(); },
                                    .on_close = [this, follower] { feeds_.erase(NodeId{follower}); }});
}

std::shared_ptr<Partition> Replicas::find(metadata::PartitionKey key) const {
  const auto found = partitions_.find(key);
  return found == partitions_.end() ? nullptr : found->second;
}

bool Replicas::is_cut_off() {
  if (parts_.control.in_touch()) return false;
  return !heard_follower_ || clock_.now() - *heard_follower_ > parts_.config.session_timeout;
}

}  // namespace klog::replication
