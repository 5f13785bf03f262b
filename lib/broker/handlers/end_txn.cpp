// EndTxn. From v5 each one starts a new epoch, so a late copy cannot end the next transaction.
#include "broker/handlers.h"
#include "broker/transactions.h"

namespace klog::broker {

void handle(Broker& broker, const EndTxnRequest& request, Reply<EndTxnResponse> reply) {
  constexpr Version first_that_bumps = 5;
  const txn::End end{
      .producer = producer_of(request), .commit = request.committed, .bumps = reply.version() >= first_that_bumps};
  // A client that gave up on it may have sent it again, and be in its next transaction by now.
  if (!end.bumps && reply.responder().is_abandoned()) return reply.responder().close("it left before its EndTxn began");
  auto done = [reply = std::move(reply)](const Result<txn::Transaction>& ended) mutable {
    if (ended) return reply.send({.producer_id = ended->holder().id, .producer_epoch = ended->holder().epoch});
    reply.send({.error = fencing_error(ended.error().code, reply.version() >= first_with_producer_fenced)});
  };
  broker.transactions()->handle(request.transactional_id, end, std::move(done));
}

}  // namespace klog::broker
