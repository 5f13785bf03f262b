// How a transaction moves from phase to phase. No I/O and no clock.
//
//   empty or complete --Add--> ongoing --End, TimeOut or Initialize--> prepare --markers--> complete
#pragma once

#include <variant>
#include <vector>

#include "txn/transaction.h"

namespace klog::txn {

// Gives the id to a new run of its producer. An open transaction is aborted first, after which it must be asked again.
struct Initialize {
  std::optional<Producer> claimed;  // By one that has the id already, and wants a new epoch.
  Duration timeout{};
};
// Opens a transaction if need be.
struct Add {
  Producer producer;
  std::vector<TopicPartition> partitions;
};
// Checks the producer, and changes nothing.
struct Verify {
  Producer producer;
};
struct End {
  Producer producer;
  bool commit = false;
  bool bumps = false;  // Version 2 of the protocol.
};
struct TimeOut {};
struct Describe {};

using Request = std::variant<Initialize, Add, Verify, End, TimeOut, Describe>;

struct Moment {
  Timestamp now{};
  std::optional<ProducerId> fresh_id;  // Set wherever may_need_fresh_id() holds.
};

// In these, `current` is null for an unknown id.

// Whether the request cannot be decided until the markers of the last transaction are written.
bool must_wait(const Transaction* current, const Request& request);
bool may_need_fresh_id(const Transaction* current, const Request& request);
// The state after the request, which for many is the state before it.
Result<Transaction> decide(const Transaction* current, const Request& request, const Moment& moment);

// The state once every partition has its marker.
Transaction complete(Transaction prepared, Timestamp now);

}  // namespace klog::txn
