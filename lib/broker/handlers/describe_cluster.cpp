// DescribeCluster.
#include "broker/broker.h"
#include "broker/cluster_view.h"
#include "broker/handlers.h"
#include "broker/rights.h"

namespace klog::broker {

void handle(Broker& broker, const DescribeClusterRequest& request, Reply<DescribeClusterResponse> reply) {
  DescribeClusterResponse response;
  if (request.endpoint_type != EndpointType::broker) {
    set_error(response,
              {.code = request.endpoint_type == EndpointType::controller ? ErrorCode::mismatched_endpoint_type
                                                                         : ErrorCode::unsupported_endpoint_type,
               .cause = "klog's controllers do not serve clients",
               .fix = "name a broker with bootstrap.servers"});
    return reply.send(response);
  }
  const ClusterView view{broker, reply.caller()};
  response.cluster_id = broker.control().cluster_id().to_string();
  response.controller_id = view.admin_broker();
  for (const auto& [id, registered] : broker.image().brokers()) {
    if (registered.fenced && !request.include_fenced_brokers) continue;
    if (const auto at = view.endpoint(registered)) {
      response.brokers.push_back({id, at->host, at->port, at->rack, registered.fenced});
    }
  }
  if (request.include_cluster_authorized_operations) {
    response.cluster_authorized_operations =
        Rights{broker, reply.caller()}.operations_on(AclResource::cluster, cluster_resource_name);
  }
  reply.send(response);
}

}  // namespace klog::broker
