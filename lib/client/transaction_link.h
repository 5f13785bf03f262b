#pragma once

#include <functional>
#include <map>

#include "client/coordinator_link.h"
#include "client/group_consumer.h"
#include "client/transaction_gate.h"

namespace klog::client {

// What a transactional producer asks of coordinators, in the transaction version that init() settles on. Each call
// retries passing faults until `timeout`.
// Threads: the loop only. Callbacks never run inside a call, and must not destroy this.
class TransactionLink {
 public:
  // The settings must outlive this.
  TransactionLink(Runtime runtime, const Settings& settings);

  const TransactionWriter& writer() const { return writer_; }

  // Takes the transactional id over, which ends what its last holder left open.
  void init(Callback<Status> done);
  // Between transactions. It shuts out every request that was sent so far.
  void renew_epoch(Callback<Status> done);

  // Under version 1 only.
  void add_partitions(const PartitionSet& partitions, Callback<Status> done);
  void add_offsets(const GroupIdentity& member, const Positions& positions, Callback<Status> done);
  // Calls that are under way fail rather than try again.
  void stop_retrying() { ++era_; }

  void end(bool commit, Callback<Status> done);
  // Whether a failed attempt to end this transaction may have taken effect, or may still.
  bool end_in_doubt() const { return end_in_doubt_; }
  // Whether a request of this epoch went unanswered, and so may yet arrive.
  bool has_strays() const { return has_strays_; }

 private:
  template <class Request>
  struct Errand;
  template <class Request>
  using Judge = std::function<Status(const typename Request::Response&)>;

  // Until `judge` is content with an answer.
  template <class Request>
  void insist(CoordinatorLink& link, Request request, Terms terms, Judge<Request> judge, Callback<Status> done);
  template <class Request>
  void attempt(const std::shared_ptr<Errand<Request>>& errand);
  Status verdict_on(ErrorCode code) const;
  void ask_for_epoch(Terms terms, Callback<Status> done);
  void commit_offsets(const GroupIdentity& member, const Positions& positions, Callback<Status> done);

  Runtime runtime_;
  const Settings& settings_;
  std::string id_;
  CoordinatorLink coordinator_;
  std::map<std::string, CoordinatorLink> groups_;
  TransactionWriter writer_;
  std::uint64_t era_ = 0;
  bool end_in_doubt_ = false;
  bool has_strays_ = false;
  Lifetime lifetime_;
};

}  // namespace klog::client
