#include "tiered/archiver.h"

#include <utility>

#include "tiered/remote_retention.h"
#include "tiered/transfer.h"

namespace klog::tiered {
namespace {

constexpr Duration controller_patience = 10s, longest_backlog = 1min;

}  // namespace

Archiver::Archiver(Parts parts, Handlers handlers)
    : parts_{std::move(parts)},
      handlers_{std::move(handlers)},
      setback_{parts_.runtime.clock},
      retention_{parts_.runtime.clock} {}

void Archiver::follow(const metadata::Changes& changes) {
  for (const metadata::PartitionKey key : changes.partitions) assign(key);
  if (!changes.everything) return;
  std::erase_if(duties_, [this](const auto& entry) { return parts_.replicas.find(entry.first) == nullptr; });
  for (const auto& [id, topic] : parts_.control.image().topics()) {
    for (PartitionId index{}; topic.partition(index); index = successor(index)) assign({id, index});
  }
}

void Archiver::assign(metadata::PartitionKey key) {
  const std::shared_ptr<replication::Partition> partition = parts_.replicas.find(key);
  const bool is_ours = partition && partition->leader() == parts_.config.node_id && partition->log().config().tiered;
  const auto known = duties_.find(key);
  if (known != duties_.end()) {
    Duty& duty = known->second;
    if (is_ours && duty.partition == partition && duty.epoch == partition->leader_epoch()) return step(duty);
    duties_.erase(known);
  }
  if (!is_ours) return;

  Duty& duty = duties_[key];
  duty.key = key;
  duty.partition = partition;
  duty.epoch = partition->leader_epoch();
  duty.spent = tier_of(duty).revision;
  duty.on_change = std::make_shared<Callback<>>([this, &duty] { step(duty); });
  partition->changed().subscribe(duty.on_change);
  if (!retention_.pending()) retention_.after(parts_.config.retention_check_interval, [this] { expire(); });
  step(duty);
}

std::vector<Archiver::Standing> Archiver::survey() const {
  std::vector<Standing> all;
  for (const auto& [key, duty] : duties_) {
    if (!duty.partition->leader()) continue;
    Standing& standing = all.emplace_back(duty.partition.get());
    if (!duty.due_since) continue;
    const log::Log& log = duty.partition->log();
    const Duration waited = parts_.runtime.clock.now() - *duty.due_since;
    if (duty.trouble) {
      standing.obstacle = duty.trouble->message();
    } else if (outage_) {
      standing.obstacle = fmt::format("its leader's last transfer failed: {}", *outage_);
    } else if (waited > longest_backlog && std::cmp_greater(log.untiered().closed / 2, log.config().segment_bytes)) {
      standing.obstacle = fmt::format("uploads have not caught up for {} s", waited / 1s);
    }
  }
  return all;
}

// It runs at every append, and inside calls of the partition, so it only looks and sets things going.
void Archiver::step(Duty& duty) {
  const replication::Partition& partition = *duty.partition;
  if (duty.busy || !partition.leader() || partition.leader_epoch() != duty.epoch) return;
  const metadata::Tier& tier = tier_of(duty);
  // The log's start moves first, and durably, so nobody is ever sent to an object that has gone.
  const Offset start = partition.log().durable_start_offset();
  if (partition.leads() && !tier.segments.empty() && tier.segments.front().end <= start) {
    return alter(duty, std::min(start, tier.end()));
  }
  const std::optional<Offset> from = partition.leads() ? next_upload(duty) : std::nullopt;
  if (partition.leads() && !from) {
    duty.trouble.reset();
    return duty.due_since.reset();
  }
  if (!duty.due_since) duty.due_since = parts_.runtime.clock.now();
  if (from && from == duty.damaged) return;
  duty.busy = true;
  // A partition that awaits its restore serves nobody, so it goes first.
  queue_.emplace(from ? queue_.end() : queue_.begin(), duty.lifetime.guard([this, &duty] { begin_transfer(duty); }));
  parts_.runtime.clock.defer(lifetime_.guard([this] { admit(); }));
}

void Archiver::finish_step(Duty& duty) {
  duty.busy = false;
  step(duty);
}

std::optional<Offset> Archiver::next_upload(const Duty& duty) const {
  const log::Log& log = duty.partition->log();
  const metadata::Tier& tier = tier_of(duty);
  if (log.config().uploads_paused || log.config().compacted) return std::nullopt;
  if (!tier.segments.empty() && tier.end() <= log.start_offset()) return std::nullopt;  // It is about to be emptied.
  const Offset from = tier.segments.empty() ? log.local_start_offset() : tier.end();
  return log.exportable_end(from) ? std::optional{from} : std::nullopt;
}

void Archiver::admit() {
  while (!queue_.empty() && running_ < width && !setback_.is_resting()) {
    Callback<> next = std::move(queue_.front());
    queue_.pop_front();
    next();
  }
}

void Archiver::begin_transfer(Duty& duty) {
  if (!duty.partition->leader()) return;  // It was taken down for damage, and comes back as another.
  if (duty.partition->awaits_restore()) return restore(duty);
  const metadata::Tier& tier = tier_of(duty);
  const std::optional<Offset> from = next_upload(duty);
  if (!from) return finish_step(duty);
  if (parts_.control.image().remote_segment_count() >= metadata::max_remote_segments) {
    return stumble(duty, {ErrorCode::policy_violation,
                          fmt::format("the cluster has its limit of {} remote segments", metadata::max_remote_segments),
                          "shorten retention, and raise segment.bytes"});
  }
  if (tier.leader_epoch != duty.epoch || tier.revision == duty.spent) return alter(duty, tier.start);
  upload(duty, *from);
}

// `done` runs only while the duty lasts.
void Archiver::transfer(Duty& duty, auto job, auto done) {
  ++running_;
  parts_.runtime.workers.run(
      Workers::Lane::remote, [store = parts_.store, job = std::move(job)]() mutable { return job(*store); },
      lifetime_.guard([this, &duty, key = duty.key, alive = duty.lifetime.watch(), done](auto outcome) {
        --running_;
        !alive.expired() && duty.partition->leader() ? done(std::move(outcome)) : handlers_.on_litter(key);
        admit();
      }));
}

void Archiver::upload(Duty& duty, Offset from) {
  Result<log::Export> source = duty.partition->log().plan_export(from);
  const auto done = [this, &duty, from](Result<metadata::RemoteSegment> segment) {
    if (!segment && segment.error().code == ErrorCode::corrupt_message) {
      duty.partition->log().suspect(segment.error());
      duty.damaged = from;
      duty.trouble = segment.error();
      return finish_step(duty);
    }
    if (!segment) return stumble(duty, segment.error());
    setback_.recover();
    outage_.reset();
    duty.trouble.reset();
    segment->uploaded_at = parts_.runtime.clock.wall_time();
    alter(duty, tier_of(duty).segments.empty() ? segment->base : tier_of(duty).start, *segment);
  };
  if (!source) return done(fail(source.error()));
  duty.spent = tier_of(duty).revision;
  const SegmentName name{parts_.control.cluster_id(), duty.key, duty.spent, from};
  transfer(
      duty,
      [name, source = *std::move(source), wanted = duty.lifetime.watch()](ObjectStore& store) mutable {
        return upload_segment(store, name, std::move(source), wanted);
      },
      done);
}

// What was uploaded was committed, so it outranks whatever this replica has in its place.
void Archiver::restore(Duty& duty) {
  const metadata::RemoteSegment last = tier_of(duty).segments.back();
  const SegmentName name = SegmentName::of(parts_.control.cluster_id(), duty.key, last);
  const auto done = [this, &duty, last](Result<RemoteIndex> index) {
    if (!duty.partition->awaits_restore()) return finish_step(duty);  // Tiering was turned off and on meanwhile.
    if (!index && index.error().code == ErrorCode::store_unavailable) return stumble(duty, index.error());
    log::Log& log = duty.partition->log();
    parts_.runtime.logger.warn("{} starts afresh where its remote records end, at offset {}; its disk went to {}",
                               log.name(), last.end, log.end_offset());
    if (!index) parts_.runtime.logger.warn("it does without its producers' state: {}", index.error());
    log::Prelude prelude =
        index ? std::move(index->prelude) : log::Prelude{.epochs = {{last.last_epoch, last.end - 1}}};
    prelude.start = std::max(log.start_offset(), tier_of(duty).start);
    if (!log.reset_to(last.end, std::move(prelude))) return;  // That is fatal.
    duty.busy = false;
    handlers_.on_restored(duty.key);
  };
  transfer(duty, [name, last](ObjectStore& store) { return download_index(store, name, last); }, done);
}

void Archiver::alter(Duty& duty, Offset start, std::optional<metadata::RemoteSegment> added) {
  duty.busy = true;
  call(duty, {.key = duty.key,
              .leader_epoch = duty.epoch,
              .revision = added ? added->revision : tier_of(duty).revision,
              .start = start,
              .added = added});
}

void Archiver::call(Duty& duty, const controller::AlterTier& request) {
  parts_.control.call(
      request, controller_patience,
      duty.lifetime.guard([this, &duty, request](const Result<controller::AlterTier::Response>& answer) {
        if (!answer) {
          duty.trouble = answer.error();
          return call(duty, request);
        }
        // A refusal may be that of a second try, so it is the tier that tells.
        if (tier_of(duty).revision != request.revision || !duty.partition->leader()) return finish_step(duty);
        stumble(duty, answer->error.value_or(Error{}));
      }));
}

// All partitions rest, since most causes are the store's. This one goes to the back of the queue.
void Archiver::stumble(Duty& duty, const Error& error) {
  outage_ = error;
  if (setback_.rest([this] { admit(); })) {
    parts_.runtime.logger.warn("cannot tier {} now: {}", duty.partition->log().name(), error);
  }
  finish_step(duty);
}

void Archiver::expire() {
  for (auto& [key, duty] : duties_) {
    if (!duty.partition->leads()) continue;
    log::Log& log = duty.partition->log();
    log.set_start_offset(first_remote_to_keep(log, tier_of(duty), parts_.runtime.clock.wall_time()));
  }
  if (!duties_.empty()) retention_.after(parts_.config.retention_check_interval, [this] { expire(); });
}

}  // namespace klog::tiered
