#pragma once

#include <optional>

#include "log/log.h"
#include "net/awake_clock.h"
#include "replication/leadership.h"
#include "replication/messages.h"
#include "replication/signal.h"
#include "replication/upkeep.h"
#include "replication/waiters.h"

namespace klog::replication {

class IsrKeeper;

enum class Acks : std::int16_t { all = -1, none = 0, leader = 1 };

// What has happened to the partitions that a broker leads, since it started.
struct Turnover {
  std::int64_t leaderships_gained = 0, isr_shrinks = 0, isr_expansions = 0;
};

// This broker's replica of one partition: its log, and its role as leader or follower.
// Threads: the loop only.
class Partition {
 public:
  // What all partitions of a broker share. It outlives them.
  struct Context {
    NodeId self;
    Logger& logger;
    net::AwakeClock& clock;
    IsrKeeper& isr_keeper;
    Turnover& turnover;
  };

  Partition(const Context& context, log::Log& log) : context_{context}, log_{&log} {
    upkeep_.emplace(log, changed_, context.self);
  }

  metadata::PartitionKey key() const { return {log_->topic_id(), log_->name().partition}; }
  log::Log& log() const { return *log_; }
  std::optional<NodeId> leader() const { return leader_; }
  Epoch leader_epoch() const { return leader_epoch_; }
  bool leads() const { return leadership_.has_value(); }

  // Takes the role that the controller has committed.
  void update(const metadata::Partition& state, const metadata::Tier& tier);
  // It is to lead, but its log does not hold the end of what is in object storage, as after an unclean election. It
  // leads at the first update() after it has been reset to there.
  bool awaits_restore() const { return leader_ == context_.self && !leads(); }
  // This broker no longer hosts the partition. Whoever still holds it finds that it does not lead, and must not touch
  // its log.
  void retire();

  // Whether this replica may serve a client that believes the leader epoch to be `believed`.
  ErrorCode check_leader(std::optional<Epoch> believed = std::nullopt) const;
  // The high watermark has moved, or this replica has stopped leading.
  Signal& committed() { return committed_; }
  // The end of the log or how much of it is synced has moved, upkeep() has news, the ISR has changed, or any of the
  // above.
  Signal& changed() { return changed_; }

  // That of the present leader epoch.
  Upkeep& upkeep() { return *upkeep_; }

  // As leader, for producers.

  Result<log::Appended> append(record::ValidBatch batch, Acks acks);
  // Whether a batch that ends at `end` is as safe as `acks` asks.
  bool is_acknowledged(Offset end, Acks acks) const;
  // Calls `done` once it is. After an error the batch may or may not survive.
  void await_acknowledgement(Offset end, Acks acks, Callback<ErrorCode> done);
  // Whether the high watermark is sure to be no lower than any that an earlier leader showed.
  bool knows_high_watermark() const { return log_->high_watermark() >= leadership_->epoch_start(); }

  // As leader, for coordinators.

  // Ends a producer's transaction, as append() does with Acks::all.
  Result<log::Appended> append_marker(ProducerId producer, ProducerEpoch epoch, record::Marker marker, Timestamp now);
  // `watcher` sees each of those as soon as it is in the log. There is one at a time.
  void watch_markers(Callback<record::BatchView> watcher) { on_marker_ = std::move(watcher); }
  // Whether every in-sync replica has answered that call of Upkeep::call_roll(). While there are enough of them, no
  // other can succeed this one.
  bool has_answered(std::int64_t roll_call) const;
  bool has_enough_replicas() const { return leadership_->has_enough_replicas(log_->config().min_insync_replicas); }

  // As leader, for followers and the controller.

  // Where a follower whose log ends like this must cut it, unless it lies on this log.
  std::optional<Push::Divergence> find_divergence(const Pull::Open& follower) const;
  Directions directions() const;
  // For one that needs what this log no longer has.
  Push::Divergence fresh_start(StreamId stream) const;
  void follower_reached(NodeId node, BrokerEpoch run, Offset end, Offset synced);
  Leadership& leadership() { return *leadership_; }
  // The ISR or its followers have changed.
  void advance_high_watermark();

  // As follower.

  Status replicate(const Bytes& batches, std::span<const log::Seal> seals, Offset leader_high_watermark);
  void follow(const Directions& directions);
  Status cut_back(const Push::Divergence& divergence);
  // Not while a power cut could bring back the batches of a dead epoch: they would make this log look the latest.
  bool may_follow() const {
    return unsynced_dead_epochs_ == 0 && leader_epoch_ <= last_followed_.value_or(leader_epoch_);
  }
  // For one that is damaged. The first call counts.
  void stop_following_after_this_epoch() { last_followed_ = last_followed_.value_or(leader_epoch_); }

 private:
  void step_down();
  // Under flush.messages=1 a record counts only once it is on disk.
  bool needs_sync() const { return log_->config().flush_messages == 1; }
  void sync_if_due();

  const Context& context_;
  log::Log* log_;
  std::optional<NodeId> leader_;
  Epoch leader_epoch_ = none_of<Epoch>;
  std::optional<Leadership> leadership_;
  bool leader_needs_sync_ = false;
  int unsynced_dead_epochs_ = 0;
  std::optional<Epoch> last_followed_;
  Waiters commit_waiters_, sync_waiters_;
  Signal committed_, changed_;
  Callback<record::BatchView> on_marker_ = [](record::BatchView) {};
  std::optional<Upkeep> upkeep_;  // Empty once retired.
  Lifetime lifetime_;
};

}  // namespace klog::replication
