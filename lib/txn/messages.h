// What brokers ask each other for the sake of transactions. These go between nodes, so a new field takes a Tag.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "metadata/records.h"
#include "txn/transaction.h"

namespace klog::txn {

// From a partition's leader to the coordinator: may this producer write here?
struct Enlist {
  std::string transactional_id;
  Producer producer;
  bool adds = false;  // The write itself adds its partition, as in version 2. Otherwise the producer must have.
  std::vector<metadata::PartitionKey> partitions;

  static void fields(auto& self, auto& visit) {
    visit("transactional_id", self.transactional_id);
    visit("producer", self.producer);
    visit("adds", self.adds);
    visit("partitions", self.partitions);
  }
};

// What a marker says.
struct Verdict {
  Producer producer;
  bool commit = false;
  bool bumped = false;  // The epoch is one above that of the transaction's records.
  Epoch coordinator_epoch{};

  static void fields(auto& self, auto& visit) {
    visit("producer", self.producer);
    visit("commit", self.commit);
    visit("bumped", self.bumped);
    visit("coordinator_epoch", self.coordinator_epoch);
  }
};

// From the coordinator to a leader: write the marker.
struct Mark {
  // The leader epoch keeps a delayed copy from ending a later transaction, should that node lead again.
  using Target = std::pair<metadata::PartitionKey, Epoch>;

  Verdict verdict;
  std::vector<Target> partitions;

  static void fields(auto& self, auto& visit) {
    visit("verdict", self.verdict);
    visit("partitions", self.partitions);
  }
};

using Errand = std::variant<Enlist, Mark>;
// One for each of its partitions.
using Outcomes = std::vector<ErrorCode>;

struct Call {
  std::int64_t number = 0;
  Errand errand;

  static void fields(auto& self, auto& visit) {
    visit("number", self.number);
    visit("errand", self.errand);
  }
};

struct Answer {
  std::int64_t number = 0;
  Outcomes outcomes;

  static void fields(auto& self, auto& visit) {
    visit("number", self.number);
    visit("outcomes", self.outcomes);
  }
};

}  // namespace klog::txn
