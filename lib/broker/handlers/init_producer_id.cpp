// InitProducerId. Without a transactional id every request gets a new producer, as in Kafka.
#include "broker/handlers.h"
#include "broker/transactions.h"

namespace klog::broker {
namespace {

constexpr Version first_init_with_producer_fenced = 4;

InitProducerIdResponse refuse_init(ErrorCode error) {
  return {.error = error, .producer_epoch = none_of<ProducerEpoch>};
}

}  // namespace

void handle(Broker& broker, const InitProducerIdRequest& request, Reply<InitProducerIdResponse> reply) {
  if (!request.transactional_id) {
    return broker.producer_ids().take([reply = std::move(reply)](const Result<ProducerId>& id) mutable {
      // Every client retries this error.
      reply.send(id ? InitProducerIdResponse{.producer_id = *id}
                    : refuse_init(ErrorCode::coordinator_load_in_progress));
    });
  }
  const bool claims = if_set(request.producer_id).has_value();
  if (claims != if_set(request.producer_epoch).has_value()) return reply.send(refuse_init(ErrorCode::invalid_request));
  const Duration timeout = from_millis(request.transaction_timeout_ms);
  if (timeout == Duration{} || timeout > broker.config().transactions.max_timeout) {
    return reply.send(refuse_init(ErrorCode::invalid_transaction_timeout));
  }
  auto done = [reply = std::move(reply)](const Result<txn::Transaction>& started) mutable {
    if (started) return reply.send({.producer_id = started->producer.id, .producer_epoch = started->producer.epoch});
    reply.send(refuse_init(fencing_error(started.error().code, reply.version() >= first_init_with_producer_fenced)));
  };
  const txn::Initialize initialize{.claimed = claims ? std::optional{producer_of(request)} : std::nullopt,
                                   .timeout = timeout};
  broker.transactions()->handle(*request.transactional_id, initialize, std::move(done));
}

}  // namespace klog::broker
