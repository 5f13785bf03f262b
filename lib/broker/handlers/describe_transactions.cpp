// DescribeTransactions, of ids that this broker coordinates.
#include "broker/handlers.h"
#include "broker/transactions.h"

namespace klog::broker {

void handle(Broker& broker, DescribeTransactionsRequest request, Reply<DescribeTransactionsResponse> reply) {
  drop_repeats(request.transactional_ids);
  const auto all = gather(broker, std::move(reply));
  all->response.transaction_states.reserve(request.transactional_ids.size());
  for (const std::string& id : request.transactional_ids) {
    auto& result = all->response.transaction_states.emplace_back(ErrorCode::none, id);
    broker.transactions()->handle(id, txn::Describe{}, [all, &result](const Result<txn::Transaction>& found) {
      if (!found) {
        result.error = found.error().code;
        return;
      }
      result.transaction_state = txn::name_of(found->phase);
      result.transaction_timeout_ms = static_cast<std::int32_t>(to_millis(found->timeout));
      result.transaction_start_time_ms = found->start_time;
      result.producer_id = found->producer.id;
      result.producer_epoch = found->producer.epoch;
      result.topics = txn::by_topic<DescribeTransactionsResponse::Topic>(found->partitions);
    });
  }
}

}  // namespace klog::broker
