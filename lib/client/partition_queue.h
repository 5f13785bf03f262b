#pragma once

#include <deque>
#include <vector>

#include "client/backoff.h"
#include "client/producer.h"
#include "client/topic_state.h"
#include "record/builder.h"

namespace klog::client {

// A producer's accounts: the memory that its unsettled records take, and the reports that its caller has yet to get.
struct Ledger {
  struct Report {
    std::vector<std::uint64_t> tokens;
    Delivery delivery;  // Without its tokens.
    bool taken = true;  // Else the records were never part of a transaction.
  };
  std::size_t bytes = 0;
  std::vector<Report> reports;
};

// How one attempt to write a batch ended.
struct Attempt {
  std::optional<Error> error;
  bool maybe_written = false;  // Despite the error.
  std::optional<Offset> base_offset;
  std::optional<Timestamp> append_time;
  std::optional<std::size_t> culprit;  // The index of the record that the error is about.
};

// The unreported batches of one partition, and the rules that keep them in order and single. It does no I/O.
//
// A broker remembers a producer's last five batches, refuses a gap in their sequence numbers, and takes any number from
// a producer that it does not know. Hence:
// - Only the five oldest batches are ever in flight, and to one leader.
// - At first, and after any failure, a batch goes alone until one is acknowledged. Else the second could land first.
// - A batch that may have been written keeps its sequence number for good. If that number is refused, it fails.
// - A failed batch leaves a gap, so the next new one starts a new epoch, which also shuts out stray copies of the old.
// - In a transaction only the coordinator gives epochs. A failed batch dooms it, and the abort brings the new one.
class PartitionQueue {
 public:
  struct Shipment {
    std::uint64_t serial;
    Bytes batch;
  };

  // All that it is given must outlive it.
  PartitionQueue(const TopicState& topic, PartitionId id, const Settings& settings, Ledger& ledger);

  const TopicState& topic() const { return topic_; }
  PartitionId id() const { return id_; }
  bool empty() const { return batches_.empty(); }
  const std::optional<Error>& last_error() const { return last_error_; }

  // Says whether the record started a batch.
  bool append(const OutgoingRecord& record, Timestamp timestamp, Instant now);

  // From now on batches are this writer's. It may change only while no batch is numbered.
  void write_as(const TransactionWriter& writer);

  // When the next batch is to go to `leader`. Nothing if there is none, or it must wait for answers.
  std::optional<Instant> due(NodeId leader, Duration linger) const;
  // Whether the next batch must have a new epoch, and this id has none left.
  bool has_exhausted(ProducerId producer) const;
  // The batch that is due. `producer` is needed for idempotence only.
  Shipment ship(NodeId leader, ProducerId producer);
  // Once for each shipment.
  void settle(std::uint64_t serial, Attempt attempt, Instant now);

  // Of the oldest batch.
  Instant created() const { return batches_.front().created; }
  // Gives up on the oldest batch, also if it is in flight.
  void fail_oldest(const Error& error);

 private:
  struct Batch {
    enum class State : std::uint8_t { waiting, in_flight, written };
    std::uint64_t serial;
    Instant created;
    record::BatchBuilder builder;
    Bytes sealed;  // Empty until the first attempt.
    std::vector<std::uint64_t> tokens;
    std::size_t size = 0;  // Before compression.
    State state = State::waiting;
    bool numbered = false;
    Attempt outcome;  // `maybe_written` covers all attempts.
  };

  bool add(std::deque<Batch>& batches, const OutgoingRecord& record, Timestamp timestamp, Instant created);
  bool transactional() const { return next_stamp_.transactional; }
  std::optional<std::size_t> next_to_ship(NodeId leader) const;
  record::ProducerStamp take_numbers(ProducerId producer, std::size_t count);
  void judge_refusal(const Error& error);
  void start_over();
  void take_back_numbers();
  void split_into(std::deque<Batch>& batches, Batch batch);
  void report(Batch& batch, std::optional<Error> error);
  void report_written();

  const TopicState& topic_;
  PartitionId id_;
  const Settings& settings_;
  Ledger& ledger_;

  std::deque<Batch> batches_;
  std::uint64_t next_serial_ = 0;
  std::size_t size_limit_;
  std::size_t usual_size_ = 0, usual_count_ = 0;  // Of the last batch, so that the next seldom has to grow.

  std::size_t in_flight_ = 0;
  std::optional<NodeId> last_leader_;
  bool proven_ = false;  // Whether batches may overlap.
  Backoff backoff_;
  Instant retry_at_;
  std::optional<Error> last_error_;

  record::ProducerStamp next_stamp_;
  bool needs_new_epoch_ = true;
  std::optional<Error> start_over_because_;  // To happen when nothing is in flight.
};

}  // namespace klog::client
