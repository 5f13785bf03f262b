#include <algorithm>

#include "client/admin_steps.h"
#include "client/errors.h"
#include "client/topic_state.h"
#include "protocol/messages/describe_producers.h"
#include "protocol/messages/describe_transactions.h"
#include "protocol/messages/find_coordinator.h"
#include "protocol/messages/list_transactions.h"
#include "protocol/messages/write_txn_markers.h"

namespace klog::client::steps {
namespace {

using TransactionList = std::vector<TransactionInfo>;

TransactionInfo transaction_info_of(const protocol::DescribeTransactionsResponse::Transaction& said, NodeId node) {
  TransactionInfo info{said.transactional_id, said.transaction_state, node,
                       said.producer_id,      said.producer_epoch,    from_millis(said.transaction_timeout_ms)};
  if (!info.open()) return info;
  info.started = if_set(said.transaction_start_time_ms);
  for (const auto& [topic, partitions] : said.topics) {
    for (const PartitionId id : partitions) info.partitions.insert({topic, id});
  }
  return info;
}

// Leaves out the ids that do not exist.
void describe_transactions_at(Operation& operation, NodeId node, std::vector<std::string> ids,
                              Callback<TransactionList> then) {
  if (ids.empty()) return then({});
  ask_node(operation, node, protocol::DescribeTransactionsRequest{std::move(ids)}, {},
           [&operation, node, then = std::move(then)](const protocol::DescribeTransactionsResponse& response) mutable {
             TransactionList found;
             for (const auto& said : response.transaction_states) {
               if (said.error == ErrorCode::transactional_id_not_found) continue;
               if (said.error != ErrorCode::none)
                 return operation.setback(transaction_refusal(said.error, said.transactional_id));
               found.push_back(transaction_info_of(said, node));
             }
             then(std::move(found));
           });
}

Status add_open_writes(const protocol::DescribeProducersResponse& response, std::vector<OpenWrite>& writes) {
  for (const auto& topic : response.topics) {
    for (const auto& [index, code, words, producers] : topic.partitions) {
      const TopicPartition name{topic.name, index};
      if (code != ErrorCode::none) return fail(refusal(code, partition_subject(name), words));
      for (const auto& producer : producers) {
        if (!if_set(producer.current_txn_start_offset)) continue;
        writes.push_back({name, producer.producer_id, static_cast<ProducerEpoch>(producer.producer_epoch),
                          producer.current_txn_start_offset, if_set(producer.last_timestamp),
                          std::max(producer.coordinator_epoch, 0)});
      }
    }
  }
  return {};
}

}  // namespace

void list_transactions(Operation& operation, const Finish<TransactionList>& finish) {
  operation.fetch_metadata(std::vector<std::string>{}, [=, &operation](const Brokers::Answer& live) {
    // By id, since one that is moving may be listed twice.
    const auto by_id = std::make_shared<std::map<std::string, TransactionInfo>>();
    const auto pending = std::make_shared<std::size_t>(live.metadata.brokers.size());
    const auto add = [=](const TransactionList& found) {
      for (const TransactionInfo& info : found) (*by_id)[info.id] = info;
      if (--*pending > 0) return;
      TransactionList all;
      for (auto& [id, info] : *by_id) all.push_back(std::move(info));
      finish(std::move(all));
    };
    operation.retry_if_silent();
    for (const auto& broker : live.metadata.brokers) {
      const NodeId node = broker.node_id;
      ask_node(operation, node, protocol::ListTransactionsRequest{}, {},
               [=, &operation](const protocol::ListTransactionsResponse& response) {
                 if (response.error != ErrorCode::none)
                   return operation.setback(refusal(response.error, fmt::format("broker {}", node)));
                 std::vector<std::string> ids;
                 for (const auto& listed : response.transaction_states) ids.push_back(listed.transactional_id);
                 describe_transactions_at(operation, node, std::move(ids), add);
               });
    }
  });
}

void describe_transaction(Operation& operation, const Finish<TransactionInfo>& finish, const std::string& id) {
  const auto missing = fail(transaction_refusal(ErrorCode::transactional_id_not_found, id));
  const bool fits = !id.empty() && id.size() <= max_wire_name;
  operation.retry_if_silent();
  operation.ask(protocol::FindCoordinatorRequest{fits ? id : "", protocol::CoordinatorType::transaction},
                {.min_version = 1, .max_version = 3}, [=, &operation](const protocol::FindCoordinatorResponse& found) {
                  if (!fits) return finish(missing);
                  if (found.error != ErrorCode::none) return operation.setback(transaction_refusal(found.error, id));
                  if (!operation.brokers().knows(found.node_id)) {
                    return operation.retry(transaction_refusal(ErrorCode::coordinator_not_available, id));
                  }
                  describe_transactions_at(operation, found.node_id, {id}, [=](const TransactionList& described) {
                    described.empty() ? finish(missing) : finish(described.front());
                  });
                });
}

void list_open_writes(Operation& operation, const Finish<std::vector<OpenWrite>>& finish) {
  operation.fetch_metadata(std::nullopt, [=, &operation](const Brokers::Answer& answer) {
    std::map<NodeId, protocol::DescribeProducersRequest> requests;
    for (const auto& described : answer.metadata.topics) {
      const TopicInfo topic = topic_info_of(described);
      for (const PartitionInfo& partition : topic.partitions) {
        if (!partition.leader || !operation.brokers().knows(*partition.leader)) continue;
        auto& topics = requests[*partition.leader].topics;
        topic_entry(topics, topic.name).partition_indexes.push_back(partition.id);
      }
    }
    if (requests.empty()) return finish(std::vector<OpenWrite>{});
    const auto writes = std::make_shared<std::vector<OpenWrite>>();
    const auto pending = std::make_shared<std::size_t>(requests.size());
    operation.retry_if_silent();
    for (auto& [leader, request] : requests) {
      ask_node(operation, leader, std::move(request), {},
               [=, &operation](const protocol::DescribeProducersResponse& response) {
                 if (const Status added = add_open_writes(response, *writes); !added)
                   return operation.setback(added.error());
                 if (--*pending > 0) return;
                 std::ranges::stable_sort(*writes, {}, &OpenWrite::partition);
                 finish(std::move(*writes));
               });
    }
  });
}

void abort_open_write(Operation& operation, const Finish<void>& finish, const OpenWrite& write) {
  operation.fetch_metadata(std::vector{write.partition.topic}, [=, &operation](const Brokers::Answer& answer) {
    const auto& [name, id] = write.partition;
    const std::string subject = partition_subject(write.partition);
    const Result<TopicInfo> topic = find_topic(answer.metadata, name);
    if (!topic) return operation.setback(topic.error());
    const auto partition = std::ranges::find(topic->partitions, id, &PartitionInfo::id);
    if (partition == topic->partitions.end() || !partition->leader || !operation.brokers().knows(*partition->leader)) {
      return operation.retry(refusal(ErrorCode::leader_not_available, subject));
    }
    protocol::WriteTxnMarkersRequest request;
    request.markers.push_back(
        {write.producer_id, write.producer_epoch, false, {{name, {id}}}, write.coordinator_epoch});
    ask_node(operation, *partition->leader, std::move(request), {},
             [=, &operation](const protocol::WriteTxnMarkersResponse& response) {
               const auto& markers = response.markers;
               if (markers.empty() || markers[0].topics.empty() || markers[0].topics[0].partitions.empty()) {
                 return operation.retry(unanswered(subject));
               }
               const ErrorCode code = markers[0].topics[0].partitions[0].error;
               code == ErrorCode::none ? finish({}) : operation.setback(refusal(code, subject));
             });
  });
}

}  // namespace klog::client::steps
