// ConsumerGroupHeartbeat: joining, staying, moving partitions and leaving under KIP-848.
#include "broker/groups.h"
#include "broker/handlers.h"
#include "broker/rights.h"

namespace klog::broker {

void handle(Broker& broker, const ConsumerGroupHeartbeatRequest& request, Reply<ConsumerGroupHeartbeatResponse> reply) {
  group::Client client = client_of(reply);
  if (const Caller& caller = reply.caller(); !Rights{broker, caller}.are_unlimited())
    client.viewer = group::Viewer{caller.principal, caller.host, broker.config().allows_unguarded};
  auto decide = [request, client = std::move(client)](group::Shard& shard) { return shard.heartbeat(request, client); };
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
