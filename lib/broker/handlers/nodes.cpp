// UnregisterBroker, AddRaftVoter and RemoveRaftVoter.
#include "base/strings.h"
#include "broker/admin.h"
#include "broker/handlers.h"

namespace klog::broker {
namespace {

bool is_for_this_cluster(const Broker& broker, const std::optional<std::string>& id, auto& reply) {
  const std::string ours = broker.control().cluster_id().to_string();
  if (id.value_or(ours) == ours) return true;
  reply.send({.error = ErrorCode::inconsistent_cluster_id, .error_message = "this is cluster " + ours});
  return false;
}

}  // namespace

void handle(Broker& broker, const UnregisterBrokerRequest& request, Reply<UnregisterBrokerResponse> reply) {
  relay_outcome(broker, controller::RemoveBroker{request.broker_id}, usual_timeout_ms, std::move(reply));
}

void handle(Broker& broker, const AddRaftVoterRequest& request, Reply<AddRaftVoterResponse> reply) {
  constexpr std::size_t longest_host = 255;
  if (!is_for_this_cluster(broker, request.cluster_id, reply)) return;
  const Address address =
      request.listeners.empty() ? Address{} : Address{request.listeners[0].host, request.listeners[0].port};
  if (address.host.empty() || address.host.size() > longest_host || printable(address.host) != address.host ||
      address.port == 0) {
    return reply.send({.error = ErrorCode::invalid_request, .error_message = "a voter needs a host and a port"});
  }
  relay_outcome(broker, controller::AlterVoters{request.voter_id, request.voter_directory_id, address},
                request.timeout_ms, std::move(reply));
}

void handle(Broker& broker, const RemoveRaftVoterRequest& request, Reply<RemoveRaftVoterResponse> reply) {
  if (!is_for_this_cluster(broker, request.cluster_id, reply)) return;
  relay_outcome(broker, controller::AlterVoters{request.voter_id, request.voter_directory_id}, usual_timeout_ms,
                std::move(reply));
}

}  // namespace klog::broker
