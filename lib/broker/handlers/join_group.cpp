// JoinGroup. The answer may be a whole rebalance away.
#include "broker/groups.h"
#include "broker/handlers.h"

namespace klog::broker {

void handle(Broker& broker, const JoinGroupRequest& request, Reply<JoinGroupResponse> reply) {
  auto start = [request, client = client_of(reply)](group::Shard& shard, auto answer) {
    shard.join(request, client, std::move(answer));
  };
  auto done = [id = request.member_id, reply = std::move(reply)](const Result<JoinGroupResponse>& joined) mutable {
    if (!joined) reply.explain(joined.error());
    reply.send(joined ? *joined : JoinGroupResponse{.error = group_error(joined.error()), .member_id = id});
  };
  broker.groups()->begin<JoinGroupResponse>(request.group_id, std::move(start), std::move(done));
}

}  // namespace klog::broker
