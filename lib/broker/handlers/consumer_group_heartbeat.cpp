// ConsumerGroupHeartbeat: joining, staying, moving partitions and leaving under KIP-848.
#include "broker/groups.h"
#include "broker/handlers.h"

namespace klog::broker {

void handle(Broker& broker, const ConsumerGroupHeartbeatRequest& request, Reply<ConsumerGroupHeartbeatResponse> reply) {
  auto decide = [request, client = client_of(reply)](group::Shard& shard) { return shard.heartbeat(request, client); };
  auto done = [reply = std::move(reply)](const Result<ConsumerGroupHeartbeatResponse>& heard) mutable {
    if (heard) return reply.send(*heard);
    ConsumerGroupHeartbeatResponse refusal;
    set_error(refusal, heard.error());
    refusal.error = group_error(heard.error());
    reply.send(refusal);
  };
  broker.groups()->run<ConsumerGroupHeartbeatResponse>(request.group_id, std::move(decide), std::move(done));
}

}  // namespace klog::broker
