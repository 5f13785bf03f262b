#pragma once

#include <map>
#include <memory>
#include <vector>

#include "client/cluster.h"
#include "client/partition_queue.h"
#include "client/record_buffer.h"

namespace klog::client {

// The half of a producer that takes records: it chooses their partitions, and holds them while it cannot yet.
// Threads: the loop only. All that it is given must outlive it.
class Accumulator {
 public:
  Accumulator(Runtime runtime, const Settings& settings, Cluster& cluster, Ledger& ledger);

  // Says whether there is more to see to than a longer batch.
  bool add(std::string_view topic, std::span<const OutgoingRecord> records);
  // Reports the records as failed, without taking them.
  void turn_away(std::string_view topic, std::span<const OutgoingRecord> records, Error why);
  // Fails all records that it holds.
  void abandon(const Error& why);
  void count_partitions(std::string_view topic, Callback<Result<std::size_t>> done);

  // After every update of the cluster.
  void use_metadata();
  // Fails what has waited too long for metadata, and says when to look again.
  Instant expire(Instant now);

  // The queues that hold batches.
  const std::vector<PartitionQueue*>& active();

 private:
  struct Slot {
    std::unique_ptr<PartitionQueue> queue;
    bool active = false;
  };
  struct Topic {
    explicit Topic(const TopicState& watched) : state{watched} {}

    const TopicState& state;
    std::vector<Slot> slots;            // By partition.
    std::vector<PartitionId> rotation;  // Where records without a key go.
    std::size_t turn = 0;
    // What waits for metadata.
    std::unique_ptr<RecordBuffer> parked;
    std::vector<Callback<Result<std::size_t>>> counters;
    std::optional<Instant> waiting_since;
  };

  Topic& topic_named(std::string_view name);
  void await_metadata(Topic& topic);
  void park(Topic& topic, OutgoingRecord record, Timestamp wall_time);
  void unpark(Topic& topic, const std::optional<Error>& failure);
  PartitionId choose_partition(Topic& topic, const OutgoingRecord& record);
  bool route(Topic& topic, const OutgoingRecord& record, Timestamp wall_time, Instant now);
  void reject(const Topic& topic, std::span<const OutgoingRecord> records, Error error);
  void plan_rotation(Topic& topic);

  Runtime runtime_;
  const Settings& settings_;
  Cluster& cluster_;
  Ledger& ledger_;
  std::map<std::string, Topic, std::less<>> topics_;
  std::vector<PartitionQueue*> active_;
  Lifetime lifetime_;
};

}  // namespace klog::client
