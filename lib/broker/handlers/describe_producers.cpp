// DescribeProducers: what a replica remembers of each, and where its open transaction starts. Followers answer too.
#include "broker/broker.h"
#include "broker/handlers.h"

namespace klog::broker {
namespace {

DescribeProducersResponse::Producer describe_producer(ProducerId id, const log::Producers::Producer& known) {
  DescribeProducersResponse::Producer described{.producer_id = id,
                                                .producer_epoch = raw(known.epoch),
                                                .last_timestamp = known.last_seen,
                                                .coordinator_epoch = raw(known.coordinator_epoch),
                                                .current_txn_start_offset = or_none(known.transaction_start)};
  if (known.batches.empty()) return described;
  const log::Producers::Batch& last = known.batches.back();
  if (last.base_sequence >= 0) described.last_sequence = record::sequence_after(last.base_sequence, last.count - 1);
  // Tools tell the age of a transaction by this, and a restart of the broker would otherwise make it look new.
  if (last.base_offset > known.last_marker && if_set(last.max_timestamp)) described.last_timestamp = last.max_timestamp;
  return described;
}

}  // namespace

void handle(Broker& broker, const DescribeProducersRequest& request, Reply<DescribeProducersResponse> reply) {
  DescribeProducersResponse response;
  std::set<const replication::Partition*> given;  // Naming a partition many times must not make a huge response.
  for (const DescribeProducersRequest::Topic& topic : request.topics) {
    auto& results = response.topics.emplace_back(topic.name).partitions;
    const metadata::Topic* found = broker.image().topic(topic.name);
    for (const PartitionId index : topic.partition_indexes) {
      const bool exists = found != nullptr && found->partition(index) != nullptr;
      const auto partition = exists ? broker.replicas()->find({found->id, index}) : nullptr;
      if (!partition) {
        results.push_back({index, exists ? ErrorCode::not_leader_or_follower : ErrorCode::unknown_topic_or_partition});
      } else if (given.insert(partition.get()).second) {
        auto& producers = results.emplace_back(index).active_producers;
        for (const auto& [id, known] : partition->log().producers().table())
          producers.push_back(describe_producer(id, known));
      }
    }
  }
  reply.send(response);
}

}  // namespace klog::broker
