// OffsetDelete.
#include "broker/groups.h"
#include "broker/handlers.h"

namespace klog::broker {

void handle(Broker& broker, const OffsetDeleteRequest& request, Reply<OffsetDeleteResponse> reply) {
  broker.groups()->run<OffsetDeleteResponse>(
      request.group_id, [request](group::Shard& shard) { return shard.delete_offsets(request); },
      [reply = std::move(reply)](const Result<OffsetDeleteResponse>& deleted) mutable {
        reply.send(deleted ? *deleted : OffsetDeleteResponse{.error = group_error(deleted.error())});
      });
}

}  // namespace klog::broker
