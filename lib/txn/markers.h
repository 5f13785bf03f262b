// The end of a transaction, as it reaches the partitions.
// Threads: the loop only.
#pragma once

#include <set>
#include <vector>

#include "replication/partition.h"
#include "txn/exchange.h"

namespace klog::txn {

// Appends the marker to a partition that this broker leads, and calls `done` once it is committed, perhaps at once.
// One that is late fails with `invalid_producer_epoch` or `transaction_coordinator_fenced`.
void write_marker(replication::Partition& partition, const Verdict& verdict, Timestamp now, Callback<ErrorCode> done);

// Takes one verdict to all of its partitions, whoever leads them, for as long as that takes.
class Delivery {
 public:
  // What these refer to outlives it.
  struct Parts {
    Runtime runtime;
    const controller::ControlPlane& control;
    Exchange& exchange;
  };

  // `done` is called from the loop, and may destroy it.
  Delivery(const Parts& parts, Verdict verdict, const std::set<TopicPartition>& partitions, Callback<> done);

 private:
  void send_unsent();
  void hear(const std::vector<Mark::Target>& targets, const Outcomes& outcomes);
  void put_off(metadata::PartitionKey key, ErrorCode why);
  void go_on();

  Parts parts_;
  Verdict verdict_;
  Callback<> done_;
  std::vector<metadata::PartitionKey> unsent_;
  int under_way_ = 0;
  Duration pause_;
  Instant warn_at_;
  Timer retry_;
  Deferred review_;
  Lifetime lifetime_;
};

}  // namespace klog::txn
