#pragma once

#include <map>
#include <string>
#include <tuple>

#include "base/uuid.h"
#include "log/log.h"

namespace klog::broker {

// The idempotent batches that one connection was told to try again.
//
// A log takes any sequence from a producer that it does not know. So if batch 1 is refused, say a moment before this
// broker becomes leader, batch 2 behind it must be refused too: otherwise it lands first, and batch 1 never can.
class RefusedBatches {
 public:
  // The partition as the request named it: by topic name or by topic id.
  using Key = std::tuple<ProducerId, PartitionId, TopicId, std::string>;

  bool empty() const { return earliest_.empty(); }
  // Past this, the only way left to stop the batches that follow is to close the connection.
  bool is_full() const { return earliest_.size() > 10'000; }

  void remember(const Key& key, record::BatchView batch) {
    if (!blocks(key, batch)) earliest_.insert_or_assign(key, Stamp{batch.producer_epoch(), batch.base_sequence()});
  }
  // Whether the batch may go into the log now.
  Status admit(const Key& key, record::BatchView batch, const log::Log& log) {
    if (log.producers().find(batch.producer_id()) == nullptr && blocks(key, batch)) {
      return fail(ErrorCode::out_of_order_sequence_number, "an earlier batch was refused, and must come first");
    }
    earliest_.erase(key);
    return {};
  }

 private:
  // Whether `batch` comes after one that was refused.
  bool blocks(const Key& key, record::BatchView batch) const {
    const auto found = earliest_.find(key);
    if (found == earliest_.end() || found->second.epoch != batch.producer_epoch()) return false;
    const std::int64_t ahead = (std::int64_t{batch.base_sequence()} - found->second.sequence) & 0x7fffffff;
    return ahead > 0 && ahead < std::int64_t{1} << 30;  // Sequences wrap.
  }

  struct Stamp {
    ProducerEpoch epoch;
    std::int32_t sequence;
  };

  std::map<Key, Stamp> earliest_;
};

}  // namespace klog::broker
