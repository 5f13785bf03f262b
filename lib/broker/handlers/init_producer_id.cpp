// InitProducerId. Without a transactional id every request gets a new producer, as in Kafka.
#include "broker/broker.h"
#include "broker/handlers.h"

namespace klog::broker {

void handle(Broker& broker, const InitProducerIdRequest& request, Reply<InitProducerIdResponse> reply) {
  const auto refusal = [](ErrorCode error) {
    return InitProducerIdResponse{.error = error, .producer_epoch = none_of<ProducerEpoch>};
  };
  if (request.transactional_id) return reply.send(refusal(ErrorCode::coordinator_not_available));
  broker.producer_ids().take([refusal, reply = std::move(reply)](const Result<ProducerId>& id) mutable {
    // Every client retries this error.
    reply.send(id ? InitProducerIdResponse{.producer_id = *id} : refusal(ErrorCode::coordinator_load_in_progress));
  });
}

}  // namespace klog::broker
