// What the log says of one transactional id.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"
#include "base/time.h"
#include "record/record.h"

namespace klog::txn {

// One run of a producer. A higher epoch fences a lower one.
struct Producer {
  ProducerId id{};
  ProducerEpoch epoch{};

  bool operator==(const Producer&) const = default;
  static void fields(auto& self, auto& visit) {
    visit("id", self.id);
    visit("epoch", self.epoch);
  }
};

// The transaction version in which each end starts a new epoch (KIP-890).
inline constexpr std::int16_t version_with_bumps = 2;

// Numbered as in Kafka's log.
enum class Phase : std::int8_t { empty, ongoing, prepare_commit, prepare_abort, complete_commit, complete_abort };

// As Kafka's requests spell it.
std::string_view name_of(Phase phase);

struct Transaction {
  Producer producer;
  Duration timeout{};
  Phase phase = Phase::empty;
  std::set<TopicPartition> partitions;  // Until all have their marker.
  Timestamp start_time = none_of<Timestamp>;
  Timestamp update_time{};
  // Its end came with a new epoch, which the markers carry. That is version 2 of the protocol.
  bool bumped = false;
  // Who the producer was before its latest epoch, so that it can ask again if the answer was lost.
  std::optional<Producer> previous;
  // The id that takes over once the markers are written, because this one has no epoch left.
  std::optional<ProducerId> next_id;

  bool operator==(const Transaction&) const = default;

  bool is_ending() const { return phase == Phase::prepare_commit || phase == Phase::prepare_abort; }
  bool is_idle() const { return phase != Phase::ongoing && !is_ending(); }
  // Who writes the next transaction.
  Producer holder() const { return next_id ? Producer{.id = *next_id} : producer; }
};

// As the wire and the log list partitions: a Topic is a name and a list of numbers.
template <class Topic>
std::vector<Topic> by_topic(const std::set<TopicPartition>& partitions) {
  std::vector<Topic> topics;
  const std::string* last = nullptr;
  for (const auto& [name, index] : partitions) {
    if (last == nullptr || *last != name) topics.push_back({name});
    topics.back().partitions.push_back(index);
    last = &name;
  }
  return topics;
}

// One record of __transaction_state.
struct Entry {
  std::string id;
  std::optional<Transaction> transaction;  // None in a tombstone.
};

// A batch of that one record, as Kafka writes it. A null `transaction` forgets the id.
Bytes build_entry(const std::string& id, const Transaction* transaction, Timestamp now);
Result<Entry> read_entry(const record::Record& record);

}  // namespace klog::txn
