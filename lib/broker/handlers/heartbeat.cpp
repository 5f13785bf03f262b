// Heartbeat, of a classic group's member.
#include "broker/groups.h"
#include "broker/handlers.h"

namespace klog::broker {

void handle(Broker& broker, const HeartbeatRequest& request, Reply<HeartbeatResponse> reply) {
  broker.groups()->run<void>(
      request.group_id, [request](group::Shard& shard) { return shard.heartbeat(request); },
      [reply = std::move(reply)](const Status& heard) mutable {
        reply.send({.error = heard ? ErrorCode::none : heard.error().code});
      });
}

}  // namespace klog::broker
