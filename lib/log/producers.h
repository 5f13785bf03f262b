#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "log/batch_info.h"
#include "log/types.h"
#include "protocol/fields.h"

namespace klog::log {

// What a partition remembers of its idempotent producers: a function of the batches applied, and of expiry.
class Producers {
 public:
  // As many as a client may have in flight.
  static constexpr std::size_t batches_remembered = 5;
  // Past this, the quarter that has been silent longest is forgotten, as if it had expired.
  static constexpr std::size_t max_producers = 20'000;

  struct Batch {
    std::int32_t base_sequence = 0;
    std::int32_t count = 0;
    Offset base_offset{};
    Timestamp max_timestamp{};

    bool operator==(const Batch&) const = default;
    static void fields(auto& self, auto& visit) {
      visit("base_sequence", self.base_sequence);
      visit("count", self.count);
      visit("base_offset", self.base_offset);
      visit("max_timestamp", self.max_timestamp);
    }
  };
  struct Producer {
    ProducerEpoch epoch{};
    Timestamp last_seen{};                    // By the broker's clock, since a client's timestamps can be anything.
    std::optional<Offset> transaction_start;  // While one is open.
    std::vector<Batch> batches;               // Of this epoch, oldest first.
    Offset last_marker = none_of<Offset>;
    Epoch coordinator_epoch = none_of<Epoch>;  // Of that marker.

    bool operator==(const Producer&) const = default;
    static void fields(auto& self, auto& visit) {
      visit("epoch", self.epoch);
      visit("last_seen", self.last_seen);
      visit("transaction_start", self.transaction_start);
      visit("batches", self.batches);
      visit("last_marker", self.last_marker, protocol::Tag{0});
      visit("coordinator_epoch", self.coordinator_epoch, protocol::Tag{1});
    }
  };
  using Table = std::map<ProducerId, Producer>;

  Producers() = default;
  explicit Producers(Table table);

  // Whether a leader may append the batch: an error if not, the original if it is a retry, and otherwise null.
  Result<const Batch*> check(record::BatchView batch) const;
  // Returns the start of the transaction that the batch ends, if it ends one.
  std::optional<Offset> apply(const BatchInfo& batch, Timestamp now);
  // Forgets those not seen since `horizon`, unless they have a transaction open.
  void expire(Timestamp horizon);

  // Null if it is unknown, or forgotten.
  const Producer* find(ProducerId id) const;
  const Table& table() const { return table_; }
  // What it still remembers from before `offset`, where no transaction that is open began. Applying the batches from
  // there on to that gives this state again.
  Table below(Offset offset) const;
  std::optional<Offset> first_open_transaction() const {
    return open_transactions_.empty() ? std::nullopt : std::optional{*open_transactions_.begin()};
  }

 private:
  void forget_oldest();

  Table table_;
  std::set<Offset> open_transactions_;
};

}  // namespace klog::log
