// Finding transactions and ending them: `klog txns`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/admin_session.h"

namespace klog::tools {

struct TransactionReport {
  ProducerId producer_id{};
  std::optional<client::TransactionInfo> info;  // Nothing if no coordinator knows the producer.
  // Open on their partitions, though the coordinator does not count them, so that no timeout will end them.
  std::vector<client::OpenWrite> hanging;
};

// Every transactional id in order, and then the producers that only partitions know.
Result<std::vector<TransactionReport>> report_transactions(client::BlockingAdmin& admin);
Result<TransactionReport> report_transaction(client::BlockingAdmin& admin, const std::string& id);
// Of a producer that has a transactional id, or a hanging transaction.
Result<TransactionReport> report_producer(client::BlockingAdmin& admin, ProducerId producer);

// Ends what the report shows. What the coordinator knows is aborted by fencing its producer, and what hangs by markers.
Status abort_transaction(AdminSession& session, const TransactionReport& report);

// A coordinator answers a commit or an abort before the partitions have their markers. This waits for those, so that
// the next command sees the outcome. It gives up quietly, since they come all the same.
void await_markers(client::LoopThread& thread, const client::Settings& settings);

}  // namespace klog::tools
