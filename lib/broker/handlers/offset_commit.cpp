// OffsetCommit.
#include "broker/groups.h"
#include "broker/handlers.h"

namespace klog::broker {

void handle(Broker& broker, OffsetCommitRequest request, Reply<OffsetCommitResponse> reply) {
  const auto shared = std::make_shared<const OffsetCommitRequest>(std::move(request));
  auto decide = [shared, client = client_of(reply)](group::Shard& shard) { return shard.commit(*shared, client); };
  auto done = [shared, reply = std::move(reply)](const Result<OffsetCommitResponse>& committed) mutable {
    reply.send(committed ? *committed : refuse_commit<OffsetCommitResponse>(*shared, committed.error().code));
  };
  broker.groups()->run<OffsetCommitResponse>(shared->group_id, std::move(decide), std::move(done));
}

}  // namespace klog::broker
