#include "txn/transaction.h"

#include <array>

#include "coordinator/record_codec.h"
#include "coordinator/record_format.h"
#include "record/builder.h"

namespace klog::txn {
namespace {

constexpr auto phase_names = std::to_array<std::string_view>(
    {"Empty", "Ongoing", "PrepareCommit", "PrepareAbort", "CompleteCommit", "CompleteAbort"});

// Field for field Kafka's record, but for the last tag. Kafka keeps that epoch in memory only, so a failover there
// fences a producer that merely asks again.
struct StoredTransaction {
  struct Key {
    std::string id;

    static void fields(auto& self, auto& visit) { visit("id", self.id); }
  };
  struct Topic {
    std::string name;
    std::vector<PartitionId> partitions;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("partitions", self.partitions);
    }
  };
  static constexpr coordinator::Format format{.type = 0, .version = 1, .flexible_since = 1};

  Producer producer;
  std::int32_t timeout_ms = 0;
  Phase phase{};
  std::optional<std::vector<Topic>> topics;
  Timestamp update_time{}, start_time{};
  ProducerId previous_id = none_of<ProducerId>, next_id = none_of<ProducerId>;
  std::int16_t transaction_version = 0;
  ProducerEpoch previous_epoch = none_of<ProducerEpoch>;

  static void fields(auto& self, auto& visit) {
    visit("producer_id", self.producer.id);
    visit("producer_epoch", self.producer.epoch);
    visit("timeout_ms", self.timeout_ms);
    visit("phase", self.phase);
    visit("topics", self.topics);
    visit("update_time", self.update_time);
    visit("start_time", self.start_time);
    visit("previous_id", self.previous_id, protocol::Tag{0});
    visit("next_id", self.next_id, protocol::Tag{1});
    visit("transaction_version", self.transaction_version, protocol::Tag{2});
    visit("previous_epoch", self.previous_epoch, protocol::Tag{100});
  }
};

StoredTransaction to_stored(const Transaction& transaction) {
  StoredTransaction stored{.producer = transaction.producer,
                           .timeout_ms = static_cast<std::int32_t>(to_millis(transaction.timeout)),
                           .phase = transaction.phase,
                           .update_time = transaction.update_time,
                           .start_time = transaction.start_time,
                           .next_id = or_none(transaction.next_id),
                           .transaction_version = transaction.bumped ? version_with_bumps : std::int16_t{0}};
  if (transaction.previous) {
    stored.previous_id = transaction.previous->id;
    stored.previous_epoch = transaction.previous->epoch;
  }
  if (transaction.phase != Phase::empty) stored.topics = by_topic<StoredTransaction::Topic>(transaction.partitions);
  return stored;
}

Transaction from_stored(const StoredTransaction& stored) {
  Transaction transaction{.producer = stored.producer,
                          .timeout = from_millis(stored.timeout_ms),
                          .phase = stored.phase,
                          .start_time = stored.start_time,
                          .update_time = stored.update_time,
                          .bumped = stored.transaction_version >= version_with_bumps,
                          .next_id = if_set(stored.next_id)};
  if (if_set(stored.previous_id)) transaction.previous = {stored.previous_id, stored.previous_epoch};
  if (!stored.topics) return transaction;
  for (const auto& [name, partitions] : *stored.topics) {
    for (const PartitionId index : partitions) transaction.partitions.insert({name, index});
  }
  return transaction;
}

}  // namespace

std::string_view name_of(Phase phase) { return phase_names.at(static_cast<std::size_t>(phase)); }

Bytes build_entry(const std::string& id, const Transaction* transaction, Timestamp now) {
  const Bytes key = coordinator::pack_key<StoredTransaction>({id});
  const Bytes value = transaction != nullptr ? coordinator::pack_value(to_stored(*transaction)) : Bytes{};
  record::BatchBuilder batch{0};
  batch.append(now, key.view(), transaction != nullptr ? record::Field{value.view()} : std::nullopt);
  return batch.finish();
}

Result<Entry> read_entry(const record::Record& record) {
  auto key = KLOG_TRY(coordinator::unpack_key<StoredTransaction>(record.key.value_or("")));
  if (!record.value) return Entry{.id = std::move(key.id)};
  const auto stored = KLOG_TRY(coordinator::unpack_value<StoredTransaction>(*record.value));
  if (stored.phase < Phase::empty || stored.phase > Phase::complete_abort) {
    return fail(ErrorCode::corrupt_message, "a transaction is in an unknown state");
  }
  return Entry{.id = std::move(key.id), .transaction = from_stored(stored)};
}

}  // namespace klog::txn
