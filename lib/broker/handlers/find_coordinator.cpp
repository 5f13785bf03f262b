// FindCoordinator. klog has no groups or transactions, but old librdkafka uses lz4 only if this request is offered.
#include "broker/handlers.h"

namespace klog::broker {

void handle(Broker&, const FindCoordinatorRequest& request, Reply<FindCoordinatorResponse> reply) {
  const auto refuse = [](auto& part) {
    set_error(part, {.code = ErrorCode::coordinator_not_available,
                     .cause = "klog does not serve consumer groups or transactions",
                     .fix = "assign partitions instead"});
    part.node_id = none_of<NodeId>;
    part.port = -1;
  };
  FindCoordinatorResponse response;
  refuse(response);
  for (const std::string& key : request.coordinator_keys) {
    response.coordinators.push_back({.key = key});
    refuse(response.coordinators.back());
  }
  reply.send(response);
}

}  // namespace klog::broker
