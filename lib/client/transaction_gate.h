#pragma once

#include <optional>

#include "base/ids.h"
#include "client/settings.h"

namespace klog::client {

// Who writes a transaction, as its coordinator has settled it.
struct TransactionWriter {
  ProducerId id = none_of<ProducerId>;
  ProducerEpoch epoch = none_of<ProducerEpoch>;
  TransactionVersion version = TransactionVersion::v1;
};

// What a Producer asks of the transaction that its records belong to.
class TransactionGate {
 public:
  virtual ~TransactionGate() = default;

  virtual const TransactionWriter& writer() const = 0;
  // Why no record can be taken now.
  virtual std::optional<Error> closed_because() const = 0;
  // Whether batches may go to the partition. If not yet, Producer::resume() follows.
  virtual bool admit(const TopicPartition& partition) = 0;
  // Records that were taken have failed. Gives the error to report for them.
  virtual Error on_failure(Error error) = 0;
};

}  // namespace klog::client
