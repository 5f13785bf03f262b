#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "client/settings.h"
#include "client/transaction_gate.h"
#include "record/record.h"
#include "runtime/runtime.h"

namespace klog::client {

// A record to send. Its bytes are copied before send() returns.
struct OutgoingRecord {
  std::optional<std::string_view> key;
  std::optional<std::string_view> value;
  std::span<const record::Header> headers;
  std::optional<Timestamp> timestamp;    // Now, unless given.
  std::optional<PartitionId> partition;  // The partitioner's choice, unless given.
  std::uint64_t token = 0;               // The caller's name for the record, which comes back in its Delivery.
};

// What became of some records of one partition. The views last until the callback returns.
struct Delivery {
  std::string_view topic;
  std::optional<PartitionId> partition;   // Nothing if they failed before one was chosen.
  std::span<const std::uint64_t> tokens;  // In the order of sending.
  std::optional<Offset> base_offset;      // tokens[i] is at base_offset + i. Nothing on failure, or with Acks::none.
  std::optional<Timestamp> append_time;   // The records' timestamp, where the topic takes it from the broker's clock.
  std::optional<Error> error;
  bool outcome_unknown = false;  // With an error: the records may be in the log all the same.
  std::optional<std::uint64_t>
      culprit;  // With an error: the token of the record for which the broker refused them all.
};

// Gathers records into batches and sends them to the leaders, retrying until `delivery_timeout`. Every record is
// reported exactly once. An idempotent producer writes a partition's records at most once and in the order of send().
// Destruction drops what is unreported, so flush first.
// Threads: the loop only. No callback runs inside a call of ours; any may send more, but not destroy the producer.
class Producer {
 public:
  // The gate is a TransactionalProducer's, and must outlive this.
  Producer(Runtime runtime, Settings settings, Callback<const Delivery&> on_delivery, TransactionGate* gate = nullptr);
  ~Producer();

  // Always takes the record. To bound memory, stop sending while there is no room.
  void send(std::string_view topic, const OutgoingRecord& record) { send(topic, {&record, 1}); }
  void send(std::string_view topic, std::span<const OutgoingRecord> records);

  // Whether unreported records take less than `buffer_memory`.
  bool has_room() const;
  void await_room(Callback<> done);

  // Sends without lingering until no record is unreported, and then calls `done`.
  void flush(Callback<> done);

  // Creates the topic as a first record would. Gives up after `timeout`.
  void count_partitions(std::string_view topic, Callback<Result<std::size_t>> done);

  // For the gate: it admits more partitions now, or all unreported records are to fail, also those in flight.
  void resume();
  void abandon(const Error& why);

 private:
  class Engine;
  std::unique_ptr<Engine> engine_;
};

}  // namespace klog::client
