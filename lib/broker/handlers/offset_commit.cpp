// OffsetCommit. It has no error of its own, so a refusal is repeated for every partition.
#include "broker/groups.h"
#include "broker/handlers.h"

namespace klog::broker {

void handle(Broker& broker, OffsetCommitRequest request, Reply<OffsetCommitResponse> reply) {
  const auto shared = std::make_shared<const OffsetCommitRequest>(std::move(request));
  auto decide = [shared, client = client_of(reply)](group::Shard& shard) { return shard.commit(*shared, client); };
  auto done = [shared, reply = std::move(reply)](const Result<OffsetCommitResponse>& committed) mutable {
    if (committed) return reply.send(*committed);
    OffsetCommitResponse refusal;
    for (const OffsetCommitRequest::Topic& topic : shared->topics) {
      auto& results = refusal.topics.emplace_back(topic.name, topic.topic_id).partitions;
      for (const auto& partition : topic.partitions)
        results.push_back({partition.partition_index, committed.error().code});
    }
    reply.send(refusal);
  };
  broker.groups()->run<OffsetCommitResponse>(shared->group_id, std::move(decide), std::move(done));
}

}  // namespace klog::broker
