// ApiVersions. From v5 a client may say whom it believes it has reached.
#include "broker/broker.h"
#include "broker/dispatch.h"
#include "broker/handlers.h"

namespace klog::broker {

void handle(Broker& broker, const ApiVersionsRequest& request, Reply<ApiVersionsResponse> reply) {
  if (request.cluster_id.has_value() != if_set(request.node_id).has_value()) {
    return reply.send({.error = ErrorCode::invalid_request});
  }
  if (request.cluster_id &&
      (*request.cluster_id != broker.control().cluster_id().to_string() || request.node_id != broker.id())) {
    return reply.send({.error = ErrorCode::rebootstrap_required});
  }
  // This is how clients learn that they may use version 2 of transactions. The older one is served beside it.
  ApiVersionsResponse response{.supported_features = {{"transaction.version", 2, 2}},
                               .finalized_features_epoch = 1,
                               .finalized_features = {{"transaction.version", 2, 2}}};
  for (const Api& api : served_apis()) {
    // Other clients size tables by the largest key, or print the ones that they do not know.
    if (api.key >= first_own_api_key && request.client_software_name != "klog") continue;
    response.api_keys.push_back(ApiVersionsResponse::ApiVersion::of(api));
  }
  reply.send(response);
}

}  // namespace klog::broker
