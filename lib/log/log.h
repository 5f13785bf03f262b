#pragma once

#include <algorithm>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/uuid.h"
#include "config/topic_config.h"
#include "log/cleaning.h"
#include "log/context.h"
#include "log/epochs.h"
#include "log/export.h"
#include "log/producers.h"
#include "log/tail.h"
#include "log/types.h"
#include "record/validate.h"

namespace klog::log {

class Listing;
class Manifest;
struct Checkpoint;
struct Flush;
struct IndexLoad;
struct Inspection;
struct RebuiltIndex;
struct SegmentSummary;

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

  // The records from it to the local start are in object storage.
  Offset start_offset() const { return start_; }
  Offset local_start_offset() const;
  // Where its first segment starts. The start offset may lie later, even inside a batch.
  Offset first_held_offset() const;
  // The start offset as a power cut would leave it.
  Offset durable_start_offset() const { return durable_start_; }
  Offset end_offset() const { return tail_.end(); }
  Offset synced_offset() const { return synced_; }
  // After a restart it may be a few seconds old.
  Offset high_watermark() const { return high_watermark_; }
  Offset last_stable_offset() const { return std::max(last_stable_, start_); }
  std::uint64_t size_in_bytes() const;
  // Raises it, but not past the end. Only truncation lowers it.
  void set_high_watermark(Offset offset);
  // Raises it, but not past the high watermark. Segments below it go, once no open transaction has begun in them.
  void set_start_offset(Offset offset);

  // The offsets that are safe in object storage. Only those may leave the disk and still be part of the log.
  struct Tiered {
    Offset held_end() const { return start < end ? end : Offset{0}; }
    bool operator==(const Tiered&) const = default;

    Offset start{}, end{};
    Offset forsaken{};  // Records below it were there once, until tiering was turned off.
  };
  void set_tiered(Tiered tiered);
  // The bytes of the segments that have nothing there, and of the closed ones that have something to add.
  struct Untiered {
    std::uint64_t wholly = 0, closed = 0;
  };
  Untiered untiered() const;
  // Where the segment that holds `from` ends, if it is closed and all in it is decided.
  std::optional<Offset> exportable_end(Offset from) const;
  // Needs that.
  Result<Export> plan_export(Offset from);
  // For the start of a batch, up to the last stable offset.
  Prelude prelude_of(Offset offset) const;
  // Tells the Store, if the error is one of damage.
  void suspect(const Error& error);

  Cleaning& cleaning() { return cleaning_; }
  const Cleaning& cleaning() const { return cleaning_; }
  // Has the Cleaner compact all below `end` once that is committed. It replaces an order that has not been begun.
  void order_compaction(Cleaning::Order order);
  // `watcher` takes note that the start offset, its durable value or cleaning() has changed. It may run inside a call.
  void watch_upkeep(Callback<> watcher) { on_upkeep_ = std::move(watcher); }

  // Recovery cannot tell a raised epoch in the last batch from an election. This reports one above `latest` as damage.
  void check_epochs(Epoch latest);

  // Whether the disk has room for a client's records. The broker's own are written below that floor too.
  Status check_space() { return context_.space.check(Space::Need::records); }
  // Stamps offset, epoch and, if the topic asks for it, the time into the batch, and writes it. Refusals are
  // `out_of_order_sequence_number`, `invalid_producer_epoch` and `invalid_txn_state`. A failed append changes nothing.
  Result<Appended> append_as_leader(Epoch epoch, record::ValidBatch batch);
  // As of the end. Any sequence is accepted from one that it does not know.
  const Producers& producers() const { return producers_; }
  // Takes whole batches that start at or after the end and match the seals, or refuses them all with `corrupt_message`.
  // After a disk error, some of them may have been appended.
  Status append_as_follower(const Bytes& batches, std::span<const Seal> seals = {});

  // Fails with `offset_out_of_range` outside [start_offset, end_offset], though a read up to the `end` may start at
  // first_held_offset(). `on_ready` is called if and only if the result is pending.
  // Bytes that have been at rest are checked first, on a worker. A read ends before damage, or fails with
  // `corrupt_message`.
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
  std::vector<Epochs::Start> epochs_below(Offset end) const { return epochs_.below(end); }

  // Removes every batch that ends after `offset`, and rewinds all that was derived from them. That is cheap for the
  // last 4,096 batches above the high watermark. For others it blocks, to read the log again from its checkpoint.
  Status truncate_to(Offset offset);
  // Empties the log, which then ends at `offset`. Blocks.
  Status reset_to(Offset offset, Prelude prelude = {});

  // Calls `done` once all that the log holds now is durable, or has been truncated. Calls that arrive during one sync
  // share the next. If the sync fails, the Store's fatal handler is called instead.
  void sync(Callback<> done);
  // Whether `flush.messages` records are waiting for a sync. The Store sees to `flush.ms`.
  bool wants_sync() const { return end_offset() - synced_ >= config_.flush_messages; }

 private:
  friend class Cleaner;
  friend class Retention;
  friend class Scrubber;
  friend class Store;

  // A transaction whose marker is settled, but not yet below the high watermark.
  struct Undecided {
    Offset first_offset, marker_offset;
  };
  // The progress of syncs on one lane.
  struct Flusher {
    bool busy() const { return wanted || running; }

    bool wanted = false, running = false;
    Offset covers{};  // What the running one will have made durable.
  };
  struct Replay {
    Offset high_watermark{};
    // Damage to what was synced is an error; elsewhere it is a torn tail, and is cut off.
    bool all_synced = false;
    Offset synced_below{};
    Offset stop_at{std::numeric_limits<std::int64_t>::max()};  // Batches that end after this are cut off too.
  };

  // Batches that a worker has brought into the page cache, for a read from that offset.
  struct WarmRun {
    Offset from{};
    std::uint64_t position = 0, sound_until = 0;
    std::uint64_t generation = 0;
    Instant time;
    bool taken = false;
  };

  // log.cpp
  Timestamp wall_time() const { return context_.runtime.clock.wall_time(); }
  Segment& active() const { return *segments_.back(); }
  std::size_t segment_number(Offset offset) const;
  Status check_replicated(std::string_view batches, std::span<const Seal> seals) const;
  Status write_replicated(std::string_view batches, Timestamp now);
  bool has_room(record::BatchView batch, std::uint64_t gathered, Timestamp now) const;
  Status roll();
  void add_batch(const BatchInfo& batch, Bytes bytes, Timestamp now);
  void settle_committed(Timestamp now);
  void settle_one(Timestamp now);
  void expire_producers();

  // log_read.cpp
  Result<Read> read_below(Offset limit, const ReadRequest& request, Callback<> on_ready, bool inspects);
  Result<Inspection> plan_inspection(Segment& segment, std::uint64_t position, Offset next, std::uint64_t stop);
  // For a worker, since batches that are not settled may be cut off while it reads.
  Result<Inspection> plan_settled_inspection(Segment& segment, std::uint64_t position, Offset next, std::uint64_t stop);
  std::vector<AbortedTransaction> aborted_between(Offset from, Offset end) const;

  // log_time.cpp
  void find_by_time_from(Offset from, Timestamp time, Callback<Result<std::optional<TimedOffset>>> done);

  // log_warm.cpp
  bool is_at_rest(const Segment& segment, std::uint64_t position) const;
  const WarmRun* take_warm_run(Offset from);
  void warm(const ReadRequest& request, Callback<> on_ready);
  Result<Inspection> plan_warming(Offset from);
  void start_warming(const ReadRequest& request);
  void finish_warming(const WarmRun& run);

  // log_segments.cpp
  Offset segment_end(std::size_t number) const;
  Timestamp latest_in(const Segment& segment) const;
  // Segments that end by this may be dropped or replaced: they are synced and committed, and all in them is decided.
  Offset firm_end() const { return std::min({synced_, last_stable_, tail_.settled_end()}); }
  bool seal_active();
  std::size_t count_droppable() const;
  void drop_segments();
  void replace_segments(std::unique_ptr<Segment> rewritten, Offset end);
  void enact(const Manifest& manifest);

  // log_index.cpp
  void load_index(Segment& segment, Callback<> on_ready);
  void adopt_index(IndexLoad& load);
  Status rebuild_index(Segment& segment, RebuiltIndex rebuilt);
  void call_all(std::vector<Callback<>> callbacks) const;

  // log_sync.cpp
  Flusher& flusher(Workers::Lane lane) { return lane == Workers::Lane::commit ? committer_ : checkpointer_; }
  bool is_flushing() const { return committer_.busy() || checkpointer_.busy(); }
  void request_flush(Workers::Lane lane);
  void queue_flush(Workers::Lane lane);
  bool start_flush(Workers::Lane lane);
  Status plan_sync(Flush& flush, Offset& covers);
  // The recovery point never passes the high watermark, so an ordinary truncation leaves the checkpoint true.
  bool may_checkpoint() const { return tail_.settled_end() <= high_watermark_; }
  Status plan_checkpoint(Flush& flush);
  Status plan_index_writes(Flush& flush, const Segment& segment);
  void finish_flush(Workers::Lane lane, const Flush& flush);
  void adopt_checkpoint(const Flush& flush);
  void checkpoint_is_durable(const Flush& flush);
  void renew_checkpoint();
  void after_checkpoint(Callback<> done);
  void schedule_checkpoint();
  void retry_checkpoint();
  void checkpoint_if_due();
  void watch_flush_time();
  void flush_if_due();

  // log_recovery.cpp
  Status create();
  Status open(Offset saved_high_watermark);
  Result<Checkpoint> recover_checkpoint();
  Result<Checkpoint> read_checkpoint(const Listing& files);
  Status load(const Checkpoint& checkpoint, const Listing& files, Replay replay);
  Result<bool> restore_segment(const SegmentSummary& summary, const Listing& files, bool last);
  Status trim_indexes(const Segment& segment, const Listing& files);
  Status replay_segments(const Listing& files, const Replay& replay);
  Status replay_active(std::uint64_t file_size, Offset stop_at);

  // log_truncate.cpp
  Status truncate_unsettled(Offset offset);
  Status truncate_settled(Offset offset);
  Status start_afresh(Offset offset, Prelude prelude);
  Result<Checkpoint> write_empty_checkpoint(Offset first_base, Prelude prelude);
  Status remove_segments_after(Offset base, const Listing& files);
  void note_cut(Offset offset);
  void save_high_watermark_now();
  // It must not cover removed batches that a power cut could bring back.
  Offset high_watermark_to_save() const { return std::min(high_watermark_, unsynced_cut_.value_or(high_watermark_)); }

  Context& context_;
  TopicId topic_id_;
  TopicPartition name_;
  std::string directory_;
  config::TopicConfig config_;
  bool configured_ = false;  // Until then `config_` is a guess, by which nothing may be deleted.

  std::vector<std::unique_ptr<Segment>> segments_;  // Never empty. Each starts where the one before ends.
  Tail tail_;
  Epochs epochs_;
  Producers producers_;          // As of the end.
  Producers settled_producers_;  // As of the last settled batch.
  std::vector<Undecided> undecided_;
  Offset start_{}, high_watermark_{}, last_stable_{};
  Offset durable_start_{};
  Tiered tiered_;
  Offset evicted_below_{};  // Segments that end by it may go, though the log starts earlier.
  Cleaning cleaning_;
  Callback<> on_upkeep_ = [] {};

  Offset synced_{};
  Offset recovery_point_{};             // Of the checkpoint on disk. Never above the high watermark.
  std::optional<Offset> unsynced_cut_;  // A power cut could bring back batches that were removed from here on.
  std::uint64_t changes_ = 0;           // Counts new files and cuts, which a sync of the directory must follow.
  std::uint64_t synced_changes_ = 0;
  bool checkpoint_stale_ = false;          // It is worth writing again even if no batch has settled since.
  std::uint64_t renewals_ = 0;             // Counts the reasons for that.
  std::uint64_t untidy_until_ = 0;         // Unless 0, files wait for a checkpoint of so many renewals to go or move.
  bool checkpoint_due_ = false;            // The Store's next round should write it.
  std::optional<Instant> unsynced_since_;  // Kept only under flush.ms.
  Flusher committer_, checkpointer_;
  std::vector<Callback<>> sync_waiters_, next_sync_waiters_;
  std::multimap<std::uint64_t, Callback<>> checkpoint_waiters_;  // By the renewal that they wait for.
  std::map<Offset, std::vector<Callback<>>> index_waiters_;      // By the base of the segment that is loading.
  std::map<Offset, std::vector<Callback<>>> warm_waiters_;       // By the offset that is being warmed.
  std::vector<WarmRun> warm_runs_;                               // The oldest is first.
  std::uint64_t generation_ = 0;  // Counts rewinds of settled state, which void what workers were doing.
  std::uint64_t loads_ = 0;       // Counts those that read the segments from disk again.

  Lifetime lifetime_;
};

}  // namespace klog::log
