#include "txn/rules.h"

#include <algorithm>
#include <limits>

#include "base/assert.h"

namespace klog::txn {
namespace {

// The one above it is kept for the markers that fence it.
constexpr ProducerEpoch last_usable_epoch{std::numeric_limits<std::int16_t>::max() - 1};

bool is_exhausted(const Transaction& transaction) { return transaction.producer.epoch >= last_usable_epoch; }

Status check_producer(const Transaction& current, Producer sender) {
  if (sender.id != current.producer.id) return fail(ErrorCode::invalid_producer_id_mapping);
  if (sender.epoch != current.producer.epoch) return fail(ErrorCode::producer_fenced);
  return {};
}

Transaction prepare(Transaction next, bool commit, bool bump, const Moment& moment) {
  KLOG_ASSERT(!next.is_ending(), next.producer.id);
  if (next.phase != Phase::ongoing) next.start_time = moment.now;
  next.phase = commit ? Phase::prepare_commit : Phase::prepare_abort;
  next.update_time = moment.now;
  next.bumped = bump;
  if (!bump) return next;
  if (is_exhausted(next)) next.next_id = moment.fresh_id.value();
  next.previous = next.producer;
  next.producer.epoch = successor(next.producer.epoch);
  return next;
}

// The new epoch keeps the producer from adding to what it believes is still the same transaction.
Transaction abort_unasked(const Transaction& current, const Moment& moment) {
  return prepare(current, false, true, moment);
}

Transaction start_run(Producer producer, const Initialize& request, const Moment& moment) {
  return {.producer = producer, .timeout = request.timeout, .update_time = moment.now, .previous = request.claimed};
}

Result<Transaction> apply(const Transaction& current, const Initialize& request, const Moment& moment) {
  if (request.claimed && request.claimed != current.producer) {
    if (request.claimed != current.previous) return fail(ErrorCode::producer_fenced);
    return start_run(current.producer, request, moment);
  }
  if (current.phase == Phase::ongoing) return abort_unasked(current, moment);
  if (is_exhausted(current)) return start_run({.id = moment.fresh_id.value()}, request, moment);
  return start_run({current.producer.id, successor(current.producer.epoch)}, request, moment);
}

Result<Transaction> apply(const Transaction& current, const Add& request, const Moment& moment) {
  KLOG_TRY(check_producer(current, request.producer));
  const auto is_known = [&](const TopicPartition& partition) { return current.partitions.contains(partition); };
  if (current.phase == Phase::ongoing && std::ranges::all_of(request.partitions, is_known)) return current;
  Transaction next = current;
  if (std::exchange(next.phase, Phase::ongoing) != Phase::ongoing) next.start_time = moment.now;
  next.partitions.insert(request.partitions.begin(), request.partitions.end());
  next.update_time = moment.now;
  next.previous.reset();
  return next;
}

Result<Transaction> apply(const Transaction& current, const Verify& request, const Moment&) {
  KLOG_TRY(check_producer(current, request.producer));
  return current;
}

// For a request to end what has been ended already.
Result<Transaction> confirm_outcome(const Transaction& current, bool commit) {
  const bool committed = current.phase == Phase::prepare_commit || current.phase == Phase::complete_commit;
  if (current.phase == Phase::empty || committed != commit) return fail(ErrorCode::invalid_txn_state);
  return current;
}

// Without bumps, nothing tells a late copy of this request from the end of the next transaction.
Result<Transaction> apply(const Transaction& current, const End& request, const Moment& moment) {
  if (request.bumps && request.producer == current.previous && current.phase != Phase::empty) {
    return confirm_outcome(current, request.commit);
  }
  if (request.bumps && current.is_ending() &&
      (request.producer == current.holder() || request.producer == current.producer)) {
    return fail(ErrorCode::concurrent_transactions);
  }
  KLOG_TRY(check_producer(current, request.producer));
  if (current.phase == Phase::ongoing) return prepare(current, request.commit, request.bumps, moment);
  if (!request.bumps) return confirm_outcome(current, request.commit);
  if (request.commit) return fail(ErrorCode::invalid_txn_state);
  // The producer may have a write under way that would open a transaction. The new epoch stops it.
  return prepare(current, false, true, moment);
}

Result<Transaction> apply(const Transaction& current, const TimeOut&, const Moment& moment) {
  return current.phase == Phase::ongoing ? abort_unasked(current, moment) : current;
}

Result<Transaction> apply(const Transaction& current, const Describe&, const Moment&) { return current; }

template <class... Kinds>
bool is_one_of(const Request& request) {
  return (std::holds_alternative<Kinds>(request) || ...);
}

}  // namespace

// An End never waits: decided later, a repeated one could meet the next transaction.
bool must_wait(const Transaction* current, const Request& request) {
  return current != nullptr && current->is_ending() && is_one_of<Initialize, Add, Verify>(request);
}

bool may_need_fresh_id(const Transaction* current, const Request& request) {
  if (current == nullptr) return is_one_of<Initialize>(request);
  const auto* end = std::get_if<End>(&request);
  const bool bumps = end != nullptr ? end->bumps : is_one_of<Initialize, TimeOut>(request);
  return bumps && is_exhausted(*current) && !current->is_ending();
}

Result<Transaction> decide(const Transaction* current, const Request& request, const Moment& moment) {
  if (current != nullptr) return std::visit([&](const auto& each) { return apply(*current, each, moment); }, request);
  if (const auto* first = std::get_if<Initialize>(&request))
    return start_run({.id = moment.fresh_id.value()}, *first, moment);
  return fail(is_one_of<Describe>(request) ? ErrorCode::transactional_id_not_found
                                           : ErrorCode::invalid_producer_id_mapping);
}

Transaction complete(Transaction prepared, Timestamp now) {
  prepared.phase = prepared.phase == Phase::prepare_commit ? Phase::complete_commit : Phase::complete_abort;
  prepared.producer = prepared.holder();
  prepared.next_id.reset();
  prepared.partitions.clear();
  prepared.update_time = now;
  return prepared;
}

}  // namespace klog::txn
