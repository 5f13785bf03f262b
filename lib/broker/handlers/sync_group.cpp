// SyncGroup. Every member's answer waits for the leader's request.
#include "broker/groups.h"
#include "broker/handlers.h"

namespace klog::broker {

void handle(Broker& broker, const SyncGroupRequest& request, Reply<SyncGroupResponse> reply) {
  broker.groups()->begin<SyncGroupResponse>(
      request.group_id, [request](group::Shard& shard, auto answer) { shard.sync(request, std::move(answer)); },
      [reply = std::move(reply)](const Result<SyncGroupResponse>& synced) mutable {
        reply.send(synced ? *synced : SyncGroupResponse{.error = group_error(synced.error())});
      });
}

}  // namespace klog::broker
