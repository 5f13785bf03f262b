// What a cluster says about its transactions.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "base/ids.h"
#include "base/time.h"

namespace klog::client {

// A transactional id, as its coordinator knows it.
struct TransactionInfo {
  std::string id;
  std::string state;  // In Kafka's words, such as "Ongoing".
  NodeId coordinator{};
  ProducerId producer_id{};
  ProducerEpoch producer_epoch{};
  Duration timeout{};
  std::optional<Timestamp> started;     // Only while it is open.
  std::set<TopicPartition> partitions;  // Likewise. One that has its marker may be gone already.

  // Decided, but not yet marked on every partition.
  bool ending() const { return state.starts_with("Prepare"); }
  bool open() const { return state == "Ongoing" || ending(); }
};

// A transaction that is open on a partition, as its leader knows it.
struct OpenWrite {
  TopicPartition partition;
  ProducerId producer_id{};
  ProducerEpoch producer_epoch{};
  Offset start{};
  std::optional<Timestamp> last_written;
  std::int32_t coordinator_epoch = 0;  // Of the producer's last marker there, if it has one.
};

}  // namespace klog::client
