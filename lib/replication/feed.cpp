#include "replication/feed.h"

namespace klog::replication {
namespace {

// A new high watermark travels with the next batch. It gets a message of its own only if none comes within this time,
// so that a busy partition pays nothing for it.
constexpr Duration high_watermark_delay = 10ms;
// Larger messages would keep a follower from appending the first batch until the last has arrived.
constexpr std::size_t push_size = std::size_t{256} << 10;

}  // namespace

Feed::Feed(Runtime runtime, const config::BrokerConfig& config, Pacer& pacer, std::unique_ptr<net::Link> link,
           Handlers handlers)
    : logger_{runtime.logger},
      pacer_{pacer},
      window_size_{config.replica_fetch_response_bytes},
      turn_size_{config.replica_fetch_bytes},
      link_{std::move(link)},
      handlers_{std::move(handlers)},
      push_{runtime.clock, [this] { push(); }},
      high_watermark_timer_{runtime.clock},
      throttle_timer_{runtime.clock} {
  link_->start({.on_message = [this](const Bytes& message) { receive(message); },
                .on_close = [this](const Error&) { handlers_.on_close(); }});
}

void Feed::retry_early_streams() {
  for (const auto& [id, request] : std::exchange(early_, {})) open(request);
}

void Feed::receive(const Bytes& message) {
  const Result<Pull> pull = decode_pull(message);
  if (!pull) {
    logger_.warn("dropping the replication link of node {}: {}", link_->peer().node, pull.error());
    return handlers_.on_close();
  }
  handlers_.on_heard();
  follower_epoch_ = pull->broker_epoch;
  received_bytes_ = std::clamp(pull->received_bytes, received_bytes_, sent_bytes_);
  for (const StreamId id : pull->closed) {
    streams_.erase(id);
    early_.erase(id);
  }
  for (const Pull::Open& request : pull->opened) open(request);
  for (const Pull::Progress& progress : pull->progress) note_progress(progress);
  if (!queue_.empty()) push_.request();
  if (!pull->wants_answer) return;
  link_->send(encode(Push{}));
  for (const StreamId id : std::exchange(unreadable_, {})) enqueue(id);
}

void Feed::open(const Pull::Open& request) {
  std::shared_ptr<Partition> partition = handlers_.find(request.key);
  if (!partition || partition->leader_epoch() < request.leader_epoch || partition->awaits_restore()) {
    early_.insert_or_assign(request.stream, request);
    return;
  }
  // The follower is the one whose metadata is old, and opens a new stream when it catches up.
  if (partition->check_leader(request.leader_epoch) != ErrorCode::none) return;
  // A move adds a replica without a new epoch, and that may hear of it first.
  if (!partition->leadership().has_follower(link_->peer().node)) {
    early_.insert_or_assign(request.stream, request);
    return;
  }

  if (auto divergence = partition->find_divergence(request)) {
    diverge(*std::move(divergence));
    return push_.request();
  }
  auto on_change = std::make_shared<Callback<>>([this, id = request.stream] { enqueue(id); });
  partition->changed().subscribe(on_change);
  streams_.insert_or_assign(request.stream, Stream{.partition = std::move(partition),
                                                   .epoch = request.leader_epoch,
                                                   .next = request.end,
                                                   .on_change = std::move(on_change)});
  enqueue(request.stream);
  note_progress({.stream = request.stream, .end = request.end, .synced = request.synced, .standing = request.standing});
}

// The state of producers can take megabytes, so those of many partitions might not fit one message.
void Feed::diverge(Push::Divergence divergence) {
  const bool is_large = !divergence.prelude.producers.empty();
  outgoing_.diverged.push_back(std::move(divergence));
  if (is_large) link_->send(encode(std::exchange(outgoing_, {})));
}

void Feed::note_progress(const Pull::Progress& progress) {
  if (const auto early = early_.find(progress.stream); early != early_.end()) {
    early->second.synced = progress.synced;
    early->second.standing = progress.standing;
  }
  const auto found = streams_.find(progress.stream);
  if (found == streams_.end() || !found->second.is_live()) return;
  const Stream& stream = found->second;
  const Offset end = std::min(progress.end, stream.next);
  stream.partition->upkeep().note(link_->peer().node, progress.standing);
  stream.partition->follower_reached(link_->peer().node, follower_epoch_, end, std::min(progress.synced, end));
}

void Feed::enqueue(StreamId id) {
  const auto found = streams_.find(id);
  if (found == streams_.end() || std::exchange(found->second.queued, true)) return;
  queue_.push_back(id);
  push_.request();
}

void Feed::push() {
  const auto flush = [this] { link_->send(encode(std::exchange(outgoing_, {}))); };
  for (std::int64_t flushed = sent_bytes_; !queue_.empty() && window() > 0;) {
    const auto found = streams_.find(queue_.front());
    queue_.pop_front();
    if (found == streams_.end()) continue;
    auto& [id, stream] = *found;
    stream.queued = false;
    if (!stream.is_live()) {
      streams_.erase(found);
      continue;
    }
    if (push_stream(id, stream)) enqueue(id);
    if (std::cmp_greater_equal(sent_bytes_ - flushed, push_size)) {
      flush();
      flushed = sent_bytes_;
    }
  }
  if (!outgoing_.data.empty() || !outgoing_.diverged.empty()) flush();
}

bool Feed::push_stream(StreamId id, Stream& stream) {
  log::Log& log = stream.partition->log();
  const Directions directions = stream.partition->directions();
  const auto send = [&](log::Read read) {
    stream.sent_high_watermark = log.high_watermark();
    stream.sent_directions = directions;
    outgoing_.data.push_back({.stream = id,
                              .high_watermark = log.high_watermark(),
                              .batches = std::move(read.batches),
                              .directions = directions,
                              .seals = std::move(read.seals)});
  };
  if (stream.next == log.end_offset()) {
    if (directions != stream.sent_directions) send({});
    if (stream.sent_high_watermark == log.high_watermark() || stream.owed_high_watermark) return false;
    stream.owed_high_watermark = true;
    stale_high_watermarks_.push_back(id);
    if (!high_watermark_timer_.pending()) {
      high_watermark_timer_.after(high_watermark_delay, [this] { push_high_watermarks(); });
    }
    return false;
  }

  const NodeId follower = link_->peer().node;
  const std::optional<std::int64_t> allowance = stream.partition->leadership().may_be_in_isr(follower)
                                                    ? std::nullopt
                                                    : pacer_.allowance(stream.partition->key(), follower);
  if (allowance == 0) {
    if (!std::exchange(stream.throttled, true)) hold_back(id);
    return false;
  }
  const log::ReadRequest request{
      .from = stream.next,
      .up_to = log::UpTo::end,
      .max_bytes = static_cast<std::size_t>(std::min({turn_size_, window(), allowance.value_or(turn_size_)})),
      .at_least_one = true,
      .takes_seals = true};
  Result<log::Read> read = log.read(request, lifetime_.guard([this, id, pending = pending_reads_] { enqueue(id); }));
  if (!read && read.error().code == ErrorCode::offset_out_of_range) {
    diverge(stream.partition->fresh_start(id));
  } else if (!read) {
    logger_.error("cannot send {} to node {}: {}", log.name(), link_->peer().node, read.error());
    unreadable_.insert(id);
  }
  if (!read || read->batches.empty()) return false;

  sent_bytes_ += std::ssize(read->batches);
  if (allowance) pacer_.spend(std::ssize(read->batches));
  stream.next = read->next;
  send(*std::move(read));
  return stream.next < log.end_offset();
}

void Feed::hold_back(StreamId id) {
  throttled_.push_back(id);
  if (throttle_timer_.pending()) return;
  throttle_timer_.after(Pacer::beat, [this] {
    for (const StreamId each : std::exchange(throttled_, {})) {
      if (const auto found = streams_.find(each); found != streams_.end()) found->second.throttled = false;
      enqueue(each);
    }
  });
}

void Feed::push_high_watermarks() {
  for (const StreamId id : std::exchange(stale_high_watermarks_, {})) {
    const auto found = streams_.find(id);
    if (found == streams_.end() || !found->second.is_live()) continue;
    Stream& stream = found->second;
    stream.owed_high_watermark = false;
    const Offset high_watermark = stream.partition->log().high_watermark();
    if (std::exchange(stream.sent_high_watermark, high_watermark) == high_watermark) continue;
    outgoing_.data.push_back({.stream = id, .high_watermark = high_watermark, .directions = stream.sent_directions});
  }
  push();
}

}  // namespace klog::replication
