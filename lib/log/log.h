#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/uuid.h"
#include "config/topic_config.h"
#include "log/context.h"
#include "log/epochs.h"
#include "log/producers.h"
#include "log/tail.h"
#include "log/types.h"
#include "record/validate.h"

namespace klog::log {

struct Checkpoint;
struct Flush;
struct ReadPlan;

// One replica of a partition. A Store makes and owns it. docs/storage-format.md describes its files.
//
// start_offset <= local_start_offset <= last_stable_offset <= high_watermark <= end_offset.
// An append is readable on return, and durable once synced_offset() has passed it. After the Store's fatal error,
// every change fails with it.
// Threads: the loop only. Callbacks never run inside a call, and are dropped if the log is removed.
class Log {
 public:
  Log(Context& context, TopicId topic_id, TopicPartition name, const config::TopicConfig& config);
  ~Log();

  TopicId topic_id() const { return topic_id_; }
  const TopicPartition& name() const { return name_; }
  const config::TopicConfig& config() const { return config_; }
  void configure(const config::TopicConfig& config);
  // What record::validate() should ask of a batch that arrives now.
  record::Rules rules() const;

  Offset start_offset() const { return start_; }
  Offset local_start_offset() const;
  Offset end_offset() const { return tail_.end(); }
  Offset synced_offset() const { return synced_; }
  // After a restart it may be a few seconds old.
  Offset high_watermark() const { return high_watermark_; }
  Offset last_stable_offset() const { return last_stable_; }
  std::uint64_t size_in_bytes() const;
  // Raises it, but not past the end. Only truncation lowers it.
  void set_high_watermark(Offset offset);

  // Stamps offset, epoch and, if the topic asks for it, the time into the batch, and writes it. Refusals are
  // `out_of_order_sequence_number`, `invalid_producer_epoch` and `invalid_txn_state`. A failed append changes nothing.
  Result<Appended> append_as_leader(Epoch epoch, record::ValidBatch batch);
  // If not, any sequence is accepted from it.
  bool knows_producer(ProducerId producer) const { return producers_.table().contains(producer); }
  // Takes whole batches that start at or after the end, or refuses them all with `corrupt_message`.
  // After a disk error, some of them may have been appended.
  Status append_as_follower(const Bytes& batches);

  // Fails with `offset_out_of_range` outside [start_offset, end_offset]. `on_ready` is called if and only if the
  // result is pending.
  Result<Read> read(const ReadRequest& request, Callback<> on_ready);
  // The first committed record at or after `time`, if there is one.
  void find_by_time(Timestamp time, Callback<Result<std::optional<TimedOffset>>> done);
  // The first committed record with the largest timestamp, if any has one.
  void find_largest_timestamp(Callback<Result<std::optional<TimedOffset>>> done);

  // For a new leader: `epoch` starts at the end, though it has no batch yet.
  void begin_epoch(Epoch epoch) { epochs_.begin(epoch); }
  std::optional<Epoch> last_batch_epoch() const { return epochs_.last(); }
  // At the end offset, this is the latest epoch.
  std::optional<Epoch> epoch_at(Offset offset) const { return epochs_.at(offset, end_offset()); }
  // The largest epoch up to `epoch`, and where the next one starts or the log ends. If there is no such epoch, it is
  // `epoch` itself, ending where the first one starts.
  EpochEnd end_of_epoch(Epoch epoch) const { return epochs_.end_of(epoch, end_offset()); }

  // Removes every batch that ends after `offset`, and rewinds all that was derived from them. That is cheap at or
  // above the high watermark. Below it, this blocks to read the log again.
  Status truncate_to(Offset offset);
  // Empties the log, which then starts and ends at `offset`. Blocks.
  Status reset_to(Offset offset);

  // Calls `done` once all that the log holds now is durable, or has been truncated. Calls that arrive during one sync
  // share the next. If the sync fails, the Store's fatal handler is called instead.
  void sync(Callback<> done);
  // Whether `flush.messages` records are waiting for a sync. The Store sees to `flush.ms`.
  bool wants_sync() const { return end_offset() - synced_ >= config_.flush_messages; }

 private:
  friend class Store;

  // A transaction whose marker is settled, but not yet below the high watermark.
  struct Undecided {
    Offset first_offset, marker_offset;
  };
  // The progress of syncs on one lane.
  struct Flusher {
    bool wanted = false, running = false;
    Offset covers{};  // What the running one will have made durable.
  };
  struct Replay {
    Offset high_watermark{};
    Offset intact_below{};          // Damage below this is an error, and above it a torn tail.
    std::optional<Offset> stop_at;  // Cut the log here.
  };

  // log.cpp
  Segment& active() const { return *segments_.back(); }
  Segment& segment_of(Offset offset) const;
  bool must_roll(record::BatchView next, std::uint64_t ahead) const;
  Status roll();
  Status write(std::string_view batches);
  void add_batch(record::BatchView batch, std::uint64_t position, Bytes keep, Timestamp now);
  void settle_one(Timestamp now);
  void settle_committed();
  void note_append();
  void expire_producers();

  // log_read.cpp
  Status plan_from_segment(ReadPlan& plan, Segment& segment, Offset limit);
  Status plan_from_tail(ReadPlan& plan, Offset limit);
  std::vector<AbortedTransaction> aborted_between(Offset from, Offset end) const;
  void load_index(Segment& segment, Callback<> on_ready);

  // log_sync.cpp
  void request_flush(Workers::Lane lane);
  bool start_flush(Workers::Lane lane);
  Result<Flush> plan_sync();
  Status plan_checkpoint(Flush& flush);
  void finish_flush(Workers::Lane lane, const Flush& flush);
  Status adopt_checkpoint(const Flush& flush);
  void flush_if_due();
  void checkpoint_if_due();
  bool is_flushed() const;
  Offset durable_high_watermark() const;

  // log_recovery.cpp
  Status create();
  Status open(std::optional<Offset> saved_high_watermark);
  Status load(const Checkpoint& checkpoint, const std::vector<Disk::Entry>& files, const Replay& replay);
  Result<bool> restore_segments(const Checkpoint& checkpoint, const std::vector<Disk::Entry>& files);
  Result<std::optional<Error>> replay_active(const Replay& replay);
  Status remove_segments_after(Offset base, const std::vector<Disk::Entry>& files);

  // log_truncate.cpp
  Status truncate_tail(Offset offset);
  Status truncate_settled(Offset offset);
  Status start_afresh(Offset offset);
  Result<Checkpoint> write_empty_checkpoint(Offset local_start);
  void note_cut();

  Context& context_;
  TopicId topic_id_;
  TopicPartition name_;
  std::string directory_;
  config::TopicConfig config_;

  std::vector<std::unique_ptr<Segment>> segments_;  // Never empty. Each starts where the one before ends.
  Tail tail_;
  Epochs epochs_;
  Producers producers_;          // As of the end.
  Producers settled_producers_;  // As of the last settled batch.
  std::vector<Undecided> undecided_;
  Offset start_{}, high_watermark_{}, last_stable_{};

  Offset synced_{};
  Offset recovery_point_{};             // Of the checkpoint on disk. Never above the high watermark.
  std::optional<Offset> unsynced_cut_;  // A power cut could bring back batches that were removed from here on.
  std::uint64_t changes_ = 0;           // Counts new files and cuts, which a sync of the directory must follow.
  std::uint64_t synced_changes_ = 0;
  bool checkpoint_stale_ = false;          // It is worth writing again even if no batch has settled since.
  bool checkpoint_due_ = false;            // The Store's next round should write it.
  std::optional<Instant> unsynced_since_;  // Kept only under flush.ms.
  Flusher committer_, checkpointer_;
  std::vector<Callback<>> sync_waiters_, next_sync_waiters_;
  std::uint64_t generation_ = 0;  // Counts rewinds of settled state, which void what workers were doing.

  Lifetime lifetime_;
};

}  // namespace klog::log
