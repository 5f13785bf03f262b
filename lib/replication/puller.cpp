#include "replication/puller.h"

namespace klog::replication {
namespace {

constexpr Duration pause_after_failure = 1s;

}  // namespace

Puller::Puller(Runtime runtime, const config::BrokerConfig& config, const net::Identity& self, BrokerEpoch own_epoch,
               const metadata::Broker& leader)
    : logger_{runtime.logger},
      keep_alive_interval_{config.heartbeat_interval},
      silence_limit_{config.session_timeout},
      own_epoch_{own_epoch},
      leader_run_{leader.epoch},
      pull_{runtime.clock, [this] { pull(); }},
      keep_alive_timer_{runtime.clock},
      retry_timer_{runtime.clock},
      dialer_{runtime,
              self,
              {.node = leader.id, .address = leader.peer_address, .service = net::Service::replication},
              {.on_up = [this] { reopen_all(); }, .on_message = [this](const Bytes& message) { receive(message); }}} {}

void Puller::follow(Partition& partition) {
  unfollow(partition.key());
  const StreamId id{next_stream_++};
  auto on_change = std::make_shared<Callback<>>([this, id] { enqueue(id); });
  partition.changed().subscribe(on_change);
  streams_.emplace(id, Stream{.partition = &partition, .on_change = std::move(on_change)});
  followed_.emplace(partition.key(), Followed{.partition = &partition, .stream = id});
  enqueue(id);
}

void Puller::unfollow(metadata::PartitionKey key) {
  const auto followed = followed_.extract(key);
  if (!followed || !followed.mapped().stream) return;
  const auto stream = streams_.extract(*followed.mapped().stream);
  if (!stream.mapped().opened) return;
  closed_.push_back(stream.key());
  pull_.request();
}

// The leader remembers nothing of an earlier link.
void Puller::reopen_all() {
  received_bytes_ = 0;
  silence_ = {};
  closed_.clear();
  for (auto& [id, stream] : streams_) {
    stream.opened = false;
    enqueue(id);
  }
  keep_alive();
}

void Puller::receive(const Bytes& message) {
  const Result<Push> push = decode_push(message);
  if (!push) {
    logger_.warn("dropping the replication link to node {}: {}", dialer_.target().node, push.error());
    return dialer_.redial();
  }
  silence_ = {};
  for (const Push::Data& data : push->data) {
    received_bytes_ += std::ssize(data.batches);
    if (!data.batches.empty()) pull_.request();
    const auto stream = streams_.find(data.stream);
    if (stream == streams_.end()) continue;
    Partition& partition = *stream->second.partition;
    const Status done = partition.replicate(data.batches.flatten().value(), data.seals, data.high_watermark);
    if (done) {
      partition.follow(data.directions);
    } else {
      give_up(partition, done.error());
    }
  }
  for (const Push::Divergence& divergence : push->diverged) {
    const auto stream = streams_.find(divergence.stream);
    if (stream == streams_.end()) continue;
    Partition& partition = *stream->second.partition;
    if (const Status done = partition.cut_back(divergence)) {
      follow(partition);
    } else {
      give_up(partition, done.error());
    }
  }
}

// One partition's trouble must not hold up the others on the link.
void Puller::give_up(Partition& partition, const Error& why) {
  logger_.error("cannot copy {} from node {}: {}", partition.log().name(), dialer_.target().node, why);
  unfollow(partition.key());
  followed_.emplace(partition.key(), Followed{.partition = &partition});
  if (retry_timer_.pending()) return;
  retry_timer_.after(pause_after_failure, [this] {
    for (const auto& [key, followed] : std::map{followed_}) {
      if (!followed.stream) follow(*followed.partition);
    }
  });
}

void Puller::enqueue(StreamId id) {
  if (!std::exchange(streams_.at(id).queued, true)) queue_.push_back(id);
  pull_.request();
}

void Puller::pull() {
  Pull pull{.broker_epoch = own_epoch_,
            .received_bytes = received_bytes_,
            .closed = std::exchange(closed_, {}),
            .wants_answer = std::exchange(wants_answer_, false)};
  for (const StreamId id : queue_) {
    const auto found = streams_.find(id);
    if (found == streams_.end()) continue;
    Stream& stream = found->second;
    const log::Log& log = stream.partition->log();
    stream.queued = false;
    if (!stream.partition->may_follow()) continue;
    const Standing standing = stream.partition->upkeep().standing();
    if (std::exchange(stream.opened, true)) {
      pull.progress.push_back(
          {.stream = id, .end = log.end_offset(), .synced = log.synced_offset(), .standing = standing});
    } else {
      pull.opened.push_back({.stream = id,
                             .key = stream.partition->key(),
                             .leader_epoch = stream.partition->leader_epoch(),
                             .last_batch_epoch = log.last_batch_epoch(),
                             .end = log.end_offset(),
                             .synced = log.synced_offset(),
                             .standing = standing});
    }
  }
  queue_.clear();
  dialer_.send(encode(pull));
}

// Tells a leader that has lost the controller that it still has followers. A link that has gone silent is replaced,
// since TCP could take minutes to recover it.
void Puller::keep_alive() {
  if (!dialer_.is_up()) return;
  if (silence_ > silence_limit_) return dialer_.redial();
  silence_ += keep_alive_interval_;
  wants_answer_ = true;
  pull_.request();
  keep_alive_timer_.on_beat(keep_alive_interval_, [this] { keep_alive(); });
}

}  // namespace klog::replication
