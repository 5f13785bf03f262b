// AddOffsetsToTxn. It may come before anybody has looked for a group, and then creates __consumer_offsets.
#include "broker/handlers.h"
#include "broker/internal_topics.h"
#include "broker/transactions.h"
#include "coordinator/placement.h"

namespace klog::broker {

void handle(Broker& broker, const AddOffsetsToTxnRequest& request, Reply<AddOffsetsToTxnResponse> reply) {
  auto done = [reply = std::move(reply)](const Result<txn::Transaction>& added) mutable {
    if (added) return reply.send({});
    reply.send({.error = fencing_error(added.error().code, reply.version() >= first_with_producer_fenced)});
  };
  auto add = [&broker, request, done = std::move(done)](const Result<const metadata::Topic*>& offsets) mutable {
    if (!offsets) return done(fail(offsets.error()));
    const TopicPartition partition{(*offsets)->name,
                                   coordinator::partition_for(request.group_id, (*offsets)->partitions.size())};
    broker.transactions()->handle(request.transactional_id, txn::Add{producer_of(request), {partition}},
                                  std::move(done));
  };
  with_internal_topic(broker, CoordinatorType::group, std::move(add));
}

}  // namespace klog::broker
