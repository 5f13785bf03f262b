#pragma once

#include <memory>
#include <string>

#include "client/coordinator_link.h"
#include "client/transactional_producer.h"
#include "sim/cluster/straggler.h"
#include "sim/cluster/transaction_ledger.h"

namespace klog::sim {

// One application on the real transactional producer, with its name as both transactional id and group. It commits,
// aborts, dawdles past its timeout, and is replaced in mid-transaction by a new run that its old one tries to outrun.
// A record's key is "TRANSACTION/INDEX".
class TransactionWriter {
 public:
  static constexpr std::string_view topic = "deals";
  static constexpr int partitions = 2;

  TransactionWriter(SimCluster& cluster, TransactionLedger& ledger, Straggler& straggler, const std::string& name);

  // It commits one more transaction, checks its offset, and rests.
  void calm_down() { restless_ = false; }
  bool is_resting() const { return resting_; }

 private:
  using Producer = client::TransactionalProducer;

  void after(Duration longest, Callback<> action);
  void restart();
  void fetch_offset();
  void begin();
  void send(std::int64_t number, int left);
  void conclude(std::int64_t number);
  void commit(Producer& producer, std::int64_t number, Callback<bool> then);
  void abort();
  void go_on();
  void echo(const client::TransactionWriter& before, const Producer& producer, bool committed);

  SimCluster& cluster_;
  TransactionLedger& ledger_;
  Straggler& straggler_;
  std::string name_;
  Runtime runtime_;
  client::Settings settings_;
  client::CoordinatorLink group_;
  std::unique_ptr<Producer> producer_, zombie_;
  bool restless_ = true, has_finished_ = false, resting_ = false;
  Timer timer_, zombie_timer_;
};

}  // namespace klog::sim
