#pragma once

#include "client/group_consumer.h"
#include "client/producer.h"

namespace klog::client {

// What a TransactionalProducer can do next.
enum class TransactionState : std::uint8_t {
  uninitialised,  // init()
  ready,          // begin()
  open,           // send(), send_offsets(), commit() or abort()
  must_abort,     // abort(): something in the transaction has failed, and none of it will be visible.
  in_doubt,       // commit() again: the last one was not answered.
  broken,         // Nothing: it was fenced, for one. The next producer's init() ends what it left open.
};

// Writes records and groups' offsets in transactions, as `Settings::transactional_id`, which must be set.
//
// A transaction has committed if commit() succeeds, may have if that fails with `commit_outcome_unknown`, and otherwise
// has not. `producer_fenced` says that another producer has the id now, and `transaction_timed_out` that the
// coordinator has aborted for lack of time. A call that the state does not allow fails and changes nothing.
// Threads: the loop only. No callback runs inside a call of ours; any may call on, but not destroy the producer.
class TransactionalProducer {
 public:
  // `on_delivery` is as for a Producer. That a record was written does not mean that it was committed.
  TransactionalProducer(Runtime runtime, Settings settings, Callback<const Delivery&> on_delivery);
  ~TransactionalProducer();

  // Fences earlier producers with this id, and waits until their last transaction has ended.
  void init(Callback<Status> done);
  Status begin();

  // Outside an open transaction, records are reported as failed.
  Producer& records();
  void send(std::string_view topic, const OutgoingRecord& record) { records().send(topic, record); }
  // The offsets count once the transaction commits. With a generation, the group refuses those of a former member.
  void send_offsets(const GroupIdentity& member, const Positions& positions, Callback<Status> done);

  // Waits for all records and offsets that were sent, and commits if none has failed.
  void commit(Callback<Status> done);
  // Unreported records fail. If it runs out of time, it can be called again.
  void abort(Callback<Status> done);

  // While init(), commit() or abort() is under way, no other call is allowed.
  TransactionState state() const;
  // Once init() has succeeded. Its epoch may change with each transaction.
  const TransactionWriter& writer() const;

 private:
  class Engine;
  std::unique_ptr<Engine> engine_;
};

}  // namespace klog::client
