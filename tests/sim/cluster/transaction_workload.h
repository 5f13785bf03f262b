#pragma once

#include <deque>
#include <optional>

#include "client/consumer.h"
#include "sim/cluster/transaction_writer.h"

namespace klog::sim {

// Transactional writers, a straggler and a read-committed reader on a topic of their own, held to the
// TransactionLedger.
class TransactionWorkload {
 public:
  explicit TransactionWorkload(SimCluster& cluster) : cluster_{cluster} {}

  // The topic is replicated as `like` is, and on some seeds compacted or tiered.
  Status start(const client::NewTopic& like);
  // On a healed cluster: requires that each writer commits, and that no transaction stays open on any partition.
  Status finish();
  // Reads the topic afresh.
  Status read_back();

  std::int64_t committed() const { return ledger_.committed(); }

 private:
  struct Reader {
    std::optional<client::Consumer> consumer;
    TransactionLedger::Reading reading;
  };

  void start_reading(Reader& reader, const std::string& name);
  Status drain(Reader& reader);
  Status read_to_end(Reader& reader);
  bool has_open_transaction();

  SimCluster& cluster_;
  TransactionLedger ledger_;
  std::optional<Straggler> straggler_;
  std::deque<TransactionWriter> writers_;
  Reader tail_, second_reader_;
};

}  // namespace klog::sim
