#pragma once

#include <memory>
#include <string>
#include <vector>

#include "replication/partition.h"
#include "txn/exchange.h"

namespace klog::txn {

// Lets a transactional write into a partition only if the coordinator will send a marker after it. One that came in any
// other way would open a transaction that nobody ends, and hide all later records from read_committed.
// Threads: the loop only.
class Gate {
 public:
  struct Write {
    std::string transactional_id;
    Producer producer;
    bool adds = false;  // As in Enlist.
    std::vector<std::shared_ptr<replication::Partition>> partitions;
  };

  // All of these outlive it.
  Gate(const config::TransactionConfig& config, const controller::ControlPlane& control, Exchange& exchange)
      : config_{config}, control_{control}, exchange_{exchange} {}

  // Gives an outcome for each partition, at once if the transaction is open on all. It holds only during that call, so
  // `done` must append right away. Refusals are `transaction_abortable` for a partition that is not in the transaction,
  // `invalid_producer_epoch`, `invalid_producer_id_mapping`, `invalid_request`, and the retriable
  // `not_leader_or_follower` and `coordinator_not_available`.
  void admit(Write write, Callback<std::vector<Status>> done);

 private:
  // What must be the same before the question and after the answer: a marker in between may have ended the transaction.
  struct Seal {
    Epoch leader_epoch{};
    Offset last_marker{};

    bool operator==(const Seal&) const = default;
  };
  struct Entrant {
    std::optional<Seal> seal;  // Set once the coordinator was asked.
    ErrorCode answer = ErrorCode::none;
  };
  struct Admission {
    Write write;
    std::vector<Entrant> entrants;  // One for each partition.
    Callback<std::vector<Status>> done;
  };

  static std::optional<Seal> seal_unless_open(const replication::Partition& partition, Producer producer);
  void review(Admission admission);
  std::optional<NodeId> coordinator_of(std::string_view id) const;

  const config::TransactionConfig& config_;
  const controller::ControlPlane& control_;
  Exchange& exchange_;
  Lifetime lifetime_;
};

}  // namespace klog::txn
