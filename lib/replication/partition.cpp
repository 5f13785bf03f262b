#include "replication/partition.h"

#include "record/builder.h"
#include "replication/isr_keeper.h"

namespace klog::replication {
namespace {

// As for a follower: a log that has reached that offset in the same epoch is the same up to there.
bool continues_tier(const log::Log& log, const metadata::Tier& tier) {
  if (tier.segments.empty()) return true;
  const Epoch last = tier.segments.back().last_epoch;
  const log::EpochEnd ours = log.end_of_epoch(last);
  return ours.epoch == last && ours.end_offset >= tier.end();
}

}  // namespace

void Partition::update(const metadata::Partition& state, const metadata::Tier& tier) {
  const bool new_epoch = state.leader_epoch != leader_epoch_;
  leader_ = state.leader;
  leader_epoch_ = state.leader_epoch;
  if (new_epoch) {
    step_down();
    leader_needs_sync_ = false;
    upkeep_.emplace(*log_, changed_, context_.self);
  }
  sync_if_due();
  log_->set_tiered({tier.start, tier.end(), tier.forsaken});
  if (leader_ != context_.self || !(leads() || continues_tier(*log_, tier))) return;
  // Only a leader can be sure that the tier holds no more than it knows of.
  if (tier.from(log_->start_offset()).empty()) log_->set_start_offset(log_->first_held_offset());

  if (leadership_) {
    context_.turnover.isr_shrinks += state.isr.size() < leadership_->isr_size() ? 1 : 0;
    context_.turnover.isr_expansions += state.isr.size() > leadership_->isr_size() ? 1 : 0;
    leadership_->update(state, context_.clock.now());
    changed_.notify();
  } else {
    log_->check_epochs(leader_epoch_);  // A follower learns of that as a divergence.
    log_->begin_epoch(leader_epoch_);
    ++context_.turnover.leaderships_gained;
    leadership_.emplace(key(), state, log_->end_offset(), context_.clock.now());
    context_.logger.debug("leading {} in epoch {} from offset {}", log_->name(), leader_epoch_, log_->end_offset());
  }
  upkeep_->lead(state.replicas);
  advance_high_watermark();
  if (!has_enough_replicas()) {
    commit_waiters_.fail_all(ErrorCode::not_enough_replicas_after_append);
  }
  context_.isr_keeper.review(*this);
}

void Partition::retire() {
  leader_.reset();
  step_down();
  upkeep_.reset();
  lifetime_.cancel();
  log_ = nullptr;
}

// A later high watermark could cover other records at these offsets, so nobody may go on waiting for it.
void Partition::step_down() {
  if (!leadership_) return;
  leadership_.reset();
  commit_waiters_.fail_all(ErrorCode::not_leader_or_follower);
  sync_waiters_.fail_all(ErrorCode::not_leader_or_follower);
  committed_.notify();
  changed_.notify();
}

ErrorCode Partition::check_leader(std::optional<Epoch> believed) const {
  if (believed && *believed < leader_epoch_) return ErrorCode::fenced_leader_epoch;
  if (believed && *believed > leader_epoch_) return ErrorCode::unknown_leader_epoch;
  return leads() ? ErrorCode::none : ErrorCode::not_leader_or_follower;
}

Result<log::Appended> Partition::append(record::ValidBatch batch, Acks acks) {
  if (!leads()) return fail(ErrorCode::not_leader_or_follower);
  const std::int32_t min_insync_replicas = log_->config().min_insync_replicas;
  if (acks == Acks::all && !leadership_->has_enough_replicas(min_insync_replicas)) {
    return fail(ErrorCode::not_enough_replicas,
                fmt::format("fewer replicas of {} are in sync than its min.insync.replicas of {}", log_->name(),
                            min_insync_replicas),
                "start the brokers that are down");
  }
  const log::Appended appended = KLOG_TRY(log_->append_as_leader(leader_epoch_, std::move(batch)));
  if (appended.duplicate) return appended;

  if (leadership_->appended(appended.end_offset, context_.clock.now())) context_.isr_keeper.watch(*this);
  changed_.notify();
  sync_if_due();
  advance_high_watermark();
  return appended;
}

bool Partition::is_acknowledged(Offset end, Acks acks) const {
  if (acks == Acks::all) return log_->high_watermark() >= end;
  return acks == Acks::none || !needs_sync() || log_->synced_offset() >= end;
}

void Partition::await_acknowledgement(Offset end, Acks acks, Callback<ErrorCode> done) {
  (acks == Acks::all ? commit_waiters_ : sync_waiters_).add(end, std::move(done));
}

Result<log::Appended> Partition::append_marker(ProducerId producer, ProducerEpoch epoch, record::Marker marker,
                                               Timestamp now) {
  const Bytes batch = record::build_marker(producer, epoch, marker, now);
  const log::Appended appended = KLOG_TRY(append(record::ValidBatch::own(batch), Acks::all));
  on_marker_(record::BatchView{batch.data()});
  return appended;
}

bool Partition::has_answered(std::int64_t roll_call) const {
  return std::ranges::all_of(upkeep_->replicas(), [&](NodeId replica) {
    return !leadership_->may_be_in_isr(replica) || upkeep_->standing_of(replica).roll_call >= roll_call;
  });
}

std::optional<Push::Divergence> Partition::find_divergence(const Pull::Open& follower) const {
  if (follower.last_batch_epoch) {
    const log::EpochEnd ours = log_->end_of_epoch(*follower.last_batch_epoch);
    if (ours.epoch < *follower.last_batch_epoch || ours.end_offset < follower.end) {
      return Push::Divergence{.stream = follower.stream, .epoch = ours.epoch, .offset = ours.end_offset};
    }
  }
  if (follower.end < log_->first_held_offset() || follower.end > log_->end_offset()) {
    return fresh_start(follower.stream);
  }
  return std::nullopt;
}

Directions Partition::directions() const {
  Directions directions = upkeep_->directions();
  directions.syncs = needs_sync();
  return directions;
}

// The start offset may lie inside a batch, so the follower begins with the first segment and learns the start later.
Push::Divergence Partition::fresh_start(StreamId stream) const {
  const Offset first = log_->first_held_offset();
  return {.stream = stream, .offset = first, .prelude = log_->prelude_of(first)};
}

void Partition::follower_reached(NodeId node, BrokerEpoch run, Offset end, Offset synced) {
  leadership_->follower_holds(node, run, needs_sync() ? synced : end, context_.clock.now());
  advance_high_watermark();
  context_.isr_keeper.review(*this);
}

void Partition::advance_high_watermark() {
  const Offset held = needs_sync() ? log_->synced_offset() : log_->end_offset();
  const std::optional<Offset> limit = leadership_->commit_limit(held, log_->config().min_insync_replicas);
  if (!limit || *limit <= log_->high_watermark()) return;
  log_->set_high_watermark(*limit);
  upkeep_->adopt_start();
  commit_waiters_.release_up_to(*limit);
  committed_.notify();
  changed_.notify();
}

Status Partition::replicate(const Bytes& batches, std::span<const log::Seal> seals, Offset leader_high_watermark) {
  if (!batches.empty()) {
    KLOG_TRY(log_->append_as_follower(batches, seals));
    sync_if_due();
    changed_.notify();
  }
  log_->set_high_watermark(leader_high_watermark);
  return {};
}

// Brokers may differ in flush.messages, and each hears of a change in its own time.
void Partition::follow(const Directions& directions) {
  upkeep_->follow(directions);
  if (std::exchange(leader_needs_sync_, directions.syncs) == directions.syncs) return;
  sync_if_due();
  changed_.notify();  // The leader took the last report by its former rule.
}

// The cut may leave the log ending in an epoch that the leader never had. The next stream then finds that out.
Status Partition::cut_back(const Push::Divergence& divergence) {
  if (!divergence.epoch) {
    const std::string words = fmt::format("{} is emptied, because its leader's disk holds it only from offset {}",
                                          log_->name(), divergence.offset);
    context_.logger.tell(LogLevel::warn,
                         Event{EventType::truncated, words}.about(log_->name()).with("end_offset", divergence.offset));
    return log_->reset_to(divergence.offset, divergence.prelude);
  }
  const Offset cut = std::min(divergence.offset, log_->end_of_epoch(*divergence.epoch).end_offset);
  if (cut < log_->end_offset()) {
    const std::string words =
        fmt::format("{} is truncated from offset {} to {}, because the leader of epoch {} does not have those records",
                    log_->name(), log_->end_offset(), cut, leader_epoch_);
    context_.logger.tell(LogLevel::info,
                         Event{EventType::truncated, words}.about(log_->name()).with("end_offset", cut));
  }
  if (cut < log_->high_watermark()) {
    context_.logger.warn("{} loses committed records from offset {} to {}: its leader does not have them", log_->name(),
                         cut, log_->high_watermark());
  }
  const std::optional<Epoch> last_epoch = log_->last_batch_epoch();
  KLOG_TRY(log_->truncate_to(cut));
  if (last_epoch <= divergence.epoch) return {};
  ++unsynced_dead_epochs_;
  log_->sync(lifetime_.guard([this] {
    --unsynced_dead_epochs_;
    changed_.notify();
  }));
  return {};
}

void Partition::sync_if_due() {
  const bool is_awaited = leader_needs_sync_ && log_->synced_offset() < log_->end_offset();
  if (!is_awaited && !log_->wants_sync()) return;
  log_->sync(lifetime_.guard([this] {
    changed_.notify();
    if (!leads()) return;
    sync_waiters_.release_up_to(log_->synced_offset());
    advance_high_watermark();
  }));
}

}  // namespace klog::replication
