// AddPartitionsToTxn: one transaction, and from v4 several, each of which may only ask whether it holds the partitions.
#include "broker/handlers.h"
#include "broker/transactions.h"
#include "metadata/topic_name.h"

namespace klog::broker {
namespace {

constexpr Version first_with_several_transactions = 4;

using AddedTopics = std::vector<AddPartitionsToTxnResponse::Topic>;

// Offsets join a transaction through AddOffsetsToTxn, and nothing else writes to an internal topic.
ErrorCode check_addable(const metadata::Topic* topic, PartitionId index) {
  if (topic == nullptr || topic->partition(index) == nullptr) return ErrorCode::unknown_topic_or_partition;
  return metadata::is_internal_topic(topic->name) ? ErrorCode::topic_authorization_failed
                                                  : ErrorCode::operation_not_attempted;
}

// All or none. `results` lasts as long as `response`.
void add_partitions(Broker& broker, const AddPartitionsToTxnRequest::Transaction& wanted, Version version,
                    AddedTopics& results, std::shared_ptr<void> response) {
  txn::Enlist question{
      .transactional_id = wanted.transactional_id, .producer = producer_of(wanted), .adds = !wanted.verify_only};
  bool refused = false;
  for (const AddPartitionsToTxnRequest::Topic& named : wanted.topics) {
    const metadata::Topic* topic = broker.image().topic(named.name);
    auto& partitions = results.emplace_back(named.name).results_by_partition;
    for (const PartitionId index : named.partitions) {
      partitions.push_back({index, check_addable(topic, index)});
      refused |= partitions.back().partition_error != ErrorCode::operation_not_attempted;
      if (!refused) question.partitions.push_back({topic->id, index});
    }
  }
  if (refused) return;
  broker.transactions()->enlist(
      question, [version, &results, response = std::move(response)](const txn::Outcomes& outcomes) {
        auto next = outcomes.begin();
        for (auto& topic : results) {
          for (auto& partition : topic.results_by_partition) {
            partition.partition_error = fencing_error(*next++, version >= first_with_producer_fenced);
          }
        }
      });
}

}  // namespace

void handle(Broker& broker, AddPartitionsToTxnRequest request, Reply<AddPartitionsToTxnResponse> reply) {
  const Version version = reply.version();
  const auto all = gather(broker, std::move(reply));
  if (version < first_with_several_transactions) {
    return add_partitions(broker,
                          {.transactional_id = request.v3_and_below_transactional_id,
                           .producer_id = request.v3_and_below_producer_id,
                           .producer_epoch = request.v3_and_below_producer_epoch,
                           .topics = request.v3_and_below_topics},
                          version, all->response.results_by_topic_v3_and_below, all);
  }
  drop_repeats(request.transactions, &AddPartitionsToTxnRequest::Transaction::transactional_id);
  all->response.results_by_transaction.reserve(request.transactions.size());
  for (const AddPartitionsToTxnRequest::Transaction& wanted : request.transactions) {
    auto& result = all->response.results_by_transaction.emplace_back(wanted.transactional_id);
    add_partitions(broker, wanted, version, result.topic_results, all);
  }
}

}  // namespace klog::broker
