#pragma once

#include "bench/verify/history.h"
#include "bench/verify/pace.h"
#include "client/transactional_producer.h"

namespace klog::bench {

// A producer of short transactions, each over several partitions and with a bookmark. It commits most, aborts some, and
// now and then walks away from one for its successor to end. Whenever one has not committed, it reads the bookmark.
// Threads: the loop only. The history must outlive it.
class TransactionSource {
 public:
  // The settings name its transactional id, and the group that holds its bookmark.
  TransactionSource(Runtime runtime, client::Settings settings, History& history, std::size_t index, Pace pace,
                    std::uint64_t seed);

  void stop() { pace_.stop(); }
  // Whether it has sent its last record.
  bool exhausted() const { return pace_.ended(); }
  // And has no transaction open.
  bool settled() const { return settled_; }

 private:
  void later(Duration delay, void (TransactionSource::*step)());
  void replace_producer();
  void begin();
  void fill();
  void conclude();
  void commit(bool doubted);
  void recover();
  void check_bookmark();
  TopicPartition bookmark_key() const { return {history_.topic(), PartitionId{0}}; }

  Runtime runtime_;
  client::Settings settings_;
  History& history_;
  std::size_t index_;
  Pace pace_;
  Random random_;
  std::uint64_t sent_ = 0;
  std::uint64_t checked_ = 0;  // How many had been sent when the bookmark was last read.
  Instant closes_;             // The open transaction.
  bool has_committed_ = false;
  bool settled_ = false;
  std::optional<client::TransactionalProducer> producer_;
  client::GroupConsumer bookmarks_{runtime_, settings_, [] {}};
  Timer timer_{runtime_.clock};
};

}  // namespace klog::bench
