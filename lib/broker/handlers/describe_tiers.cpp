// DescribeTiers, which is klog's own: the local and remote parts of each tiered partition that this broker leads.
#include "broker/broker.h"
#include "broker/handlers.h"
#include "tiered/tiering.h"

namespace klog::broker {

void handle(Broker& broker, const DescribeTiersRequest& request, Reply<DescribeTiersResponse> reply) {
  DescribeTiersResponse response;
  for (const auto& [partition, obstacle] : broker.tiering()->survey()) {
    const log::Log& log = partition->log();
    if (request.topic && *request.topic != log.name().topic) continue;
    response.partitions.push_back(
        {.topic = log.name().topic,
         .partition_index = log.name().partition,
         .local_start_offset = log.local_start_offset(),
         .local_bytes = static_cast<std::int64_t>(log.size_in_bytes()),
         .remote_bytes = static_cast<std::int64_t>(broker.image().tier(partition->key()).size),
         .pending_bytes = static_cast<std::int64_t>(log.untiered().closed),
         .backlog = obstacle});
  }
  reply.send(response);
}

}  // namespace klog::broker
