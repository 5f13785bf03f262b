#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "config/transaction_config.h"
#include "coordinator/machine.h"
#include "txn/markers.h"
#include "txn/rules.h"

namespace klog::txn {

// What all shards of a broker share. It outlives them.
struct Surroundings {
  Delivery::Parts parts;
  const config::TransactionConfig& config;
  std::function<void(Callback<Result<ProducerId>>)> take_producer_id;
  std::function<Status()> check_room;  // For one more id.
};

// The transactional ids of one partition of __transaction_state. It applies the rules, and sees each transaction to its
// end: those that run out of time, and those that an earlier coordinator had prepared.
// Threads: the loop only.
class Shard final : public coordinator::Machine {
 public:
  using Done = Callback<Result<Transaction>>;

  Shard(const Surroundings& surroundings, coordinator::Journal& journal)
      : surroundings_{surroundings}, runtime_{surroundings.parts.runtime}, journal_{journal} {}
  ~Shard() override;

  Status replay(record::BatchView batch, const record::Record& record) override;
  void activate() override;
  std::size_t count() const override { return slots_.size(); }
  coordinator::Journal& journal() const { return journal_; }

  // Gives the state after the request, once that is committed.
  //
  // Where Kafka answers `concurrent_transactions` and has the client back off, this waits for the markers. An End waits
  // for them too, so that what it committed can be read at once. Both give up after a second.
  void handle(const std::string& id, Request request, Done done, std::optional<ProducerId> fresh_id = std::nullopt);

  // Calls `visit(id, transaction)` for each. What it sees may not be committed yet.
  void for_each(auto visit) const {
    for (const auto& [id, slot] : slots_) visit(id, slot.transaction);
  }

 private:
  struct Slot {
    explicit Slot(Clock& clock) : timer{clock}, patience{clock} {}

    Transaction transaction;
    Timer timer;  // For what its phase does next by itself.
    std::optional<Delivery> delivery;
    std::vector<Callback<ErrorCode>> waiting;  // For the markers.
    Timer patience;
  };

  const Transaction* find(std::string_view id) const;
  void tell_of_abort(const std::string& id, const Transaction& aborted, const Request& request);
  void handle_with_fresh_id(const std::string& id, Request request, Done done);
  void handle_after_markers(const std::string& id, Request request, Done done);
  void answer_after_markers(const std::string& id, Transaction prepared, Done done);
  void await_markers(Slot& slot, Callback<ErrorCode> then);
  static void release(Slot& slot, ErrorCode outcome);

  Status write(const std::string& id, const Transaction* transaction);
  void tend(const std::string& id, Slot& slot);
  void watch_open(const std::string& id, Slot& slot, bool tells_if_long);
  void deliver(const std::string& id, Slot& slot);
  void finish(const std::string& id, Slot& slot);
  void time_out(const std::string& id, Slot& slot);
  void forget(const std::string& id, Slot& slot);

  const Surroundings& surroundings_;
  Runtime runtime_;
  coordinator::Journal& journal_;
  std::map<std::string, Slot, std::less<>> slots_;
  Lifetime lifetime_;
};

}  // namespace klog::txn
