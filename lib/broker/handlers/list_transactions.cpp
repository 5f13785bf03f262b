// ListTransactions: those that this broker coordinates. A client asks every broker.
#include "broker/handlers.h"
#include "broker/transactions.h"
#include "group/pattern.h"

namespace klog::broker {
namespace {

// Steps of a pattern that one request may cost the loop.
constexpr std::size_t max_pattern_work = 50'000'000;

// The last two are Kafka's, and never last long enough there to be listed.
bool is_transaction_state(std::string_view name) {
  for (int phase = 0; phase <= std::to_underlying(txn::Phase::complete_abort); ++phase) {
    if (txn::name_of(static_cast<txn::Phase>(phase)) == name) return true;
  }
  return name == "Dead" || name == "PrepareEpochFence";
}

struct TransactionFilter {
  std::set<std::string, std::less<>> states;
  std::set<ProducerId> producers;
  std::optional<Timestamp> started_before;
  std::optional<group::Pattern> pattern;
  std::size_t work = 0;

  bool passes(std::string_view id, const txn::Transaction& transaction) {
    return (states.empty() || states.contains(txn::name_of(transaction.phase))) &&
           (producers.empty() || producers.contains(transaction.producer.id)) &&
           (!started_before || transaction.start_time < *started_before) &&
           (!pattern || (work <= max_pattern_work && pattern->matches(id, work)));
  }
};

Result<TransactionFilter> filter_of(const ListTransactionsRequest& request, Timestamp now) {
  TransactionFilter filter{.states = {request.state_filters.begin(), request.state_filters.end()},
                           .producers = {request.producer_id_filters.begin(), request.producer_id_filters.end()}};
  if (request.duration_filter >= 0) filter.started_before = Timestamp{raw(now) - request.duration_filter};
  if (!request.transactional_id_pattern.value_or("").empty()) {
    filter.pattern = KLOG_TRY(group::Pattern::compile(*request.transactional_id_pattern));
  }
  return filter;
}

}  // namespace

void handle(Broker& broker, const ListTransactionsRequest& request, Reply<ListTransactionsResponse> reply) {
  if (broker.replicas()->is_cut_off()) return reply.send({.error = ErrorCode::coordinator_not_available});
  if (broker.transactions()->is_loading()) return reply.send({.error = ErrorCode::coordinator_load_in_progress});
  Result<TransactionFilter> filter = filter_of(request, broker.runtime().clock.wall_time());
  if (!filter) return reply.send({.error = filter.error().code});

  const auto all = gather(broker, std::move(reply));
  for (const std::string& state : filter->states) {
    if (!is_transaction_state(state)) all->response.unknown_state_filters.push_back(state);
  }
  for (const txn::Shard* shard : broker.transactions()->shards()) {
    shard->for_each([&](const std::string& id, const txn::Transaction& transaction) {
      if (!filter->passes(id, transaction)) return;
      all->response.transaction_states.push_back(
          {id, transaction.producer.id, std::string{txn::name_of(transaction.phase)}});
    });
    shard->journal().when_committed([all](ErrorCode error) {
      if (error != ErrorCode::none) all->response = {.error = ErrorCode::coordinator_not_available};
    });
  }
  if (filter->work > max_pattern_work) all->response = {.error = ErrorCode::invalid_regular_expression};
}

}  // namespace klog::broker
