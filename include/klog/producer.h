#pragma once

#include <memory>
#include <vector>

#include "klog/common.h"

namespace klog::v1 {

struct Record {
  Field key{};
  Field value{};
  std::vector<Header> headers{};
  std::optional<std::int32_t> partition{};  // Unless given, the key chooses it, as in the Java client.
  std::optional<std::int64_t> timestamp{};  // Milliseconds since 1970. Now, unless given.
};

// What became of a record.
struct Delivery {
  std::optional<std::int32_t> partition{};  // Nothing if it failed before one was chosen.
  std::optional<std::int64_t> offset{};     // Nothing if it failed, or with acks=0.
  std::optional<Error> error{};
  bool maybe_written = false;  // With an error: the record may be in the log all the same.
};

// Runs on the producer's own thread, so it must be quick, and cannot call the producer. flush() passes on what it
// throws.
using OnDelivery = std::function<void(const Delivery&)>;

// Chooses the partition, below `count`, of a record that names none. Any other number, or an exception, fails the
// record. It runs on the producer's own thread, as an OnDelivery does.
using Partitioner = std::function<std::int32_t(std::string_view topic, std::optional<std::string_view> key,
                                               std::optional<std::string_view> value, std::int32_t count)>;

// Writes records in batches, in the background. By default each is written once, in order within its partition, and
// acknowledged by all in-sync replicas.
// Threads: any number at once.
class KLOG_EXPORT Producer {
 public:
  // `brokers` is "HOST:PORT,...". Nothing is connected before the first record.
  explicit Producer(std::string_view brokers, const Settings& settings = {}, OnWarning on_warning = {});
  Producer(std::string_view brokers, const Settings& settings, OnWarning on_warning, Partitioner partitioner);
  Producer(Producer&& other) noexcept;
  Producer& operator=(Producer&& other) noexcept;
  // Waits as flush() does, but can only warn of a failure.
  ~Producer();

  // Copies the record and returns, unless it has to wait for room within `buffer.memory`. The outcome goes to
  // `on_delivery`; without one, a failure goes to the next flush().
  void send(std::string_view topic, const Record& record, OnDelivery on_delivery = {});

  // Waits until every record is written or has failed. Throws the first failure that no `on_delivery` has heard of.
  void flush();

 private:
  class State;
  std::unique_ptr<State> state_;
};

// Writes records and groups' offsets in transactions: consumers see all of one, or nothing of it.
// When a call throws inside a transaction, call abort(). If that throws too, the producer is of no more use.
// Threads: any number at once. They share the one transaction.
class KLOG_EXPORT TransactionalProducer {
 public:
  // Takes the id over: it fences earlier producers with it, and waits until their last transaction has ended.
  TransactionalProducer(std::string_view brokers, std::string_view transactional_id, const Settings& settings = {},
                        OnWarning on_warning = {});
  TransactionalProducer(TransactionalProducer&& other) noexcept;
  TransactionalProducer& operator=(TransactionalProducer&& other) noexcept;
  // Aborts an open transaction.
  ~TransactionalProducer();

  void begin();
  // As Producer::send(). A record that fails makes commit() throw, whoever has heard of it.
  void send(std::string_view topic, const Record& record, OnDelivery on_delivery = {});
  // The offsets count once the transaction commits.
  void send_offsets(const GroupOffsets& offsets);

  // Waits for every record, and commits. If it throws, the transaction has not committed, unless the code is
  // "COMMIT_OUTCOME_UNKNOWN". Then it cannot be aborted, and another commit() may find out.
  void commit();
  // Records that are not yet written fail. Without an open transaction it does nothing.
  void abort();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace klog::v1
