#pragma once

#include <optional>
#include <set>
#include <vector>

#include "client/consumer.h"
#include "protocol/messages/fetch.h"

namespace klog::client {

// What one fetch brought for one partition. It is checked and decompressed only as it is read, a batch at a time.
class FetchedRange {
 public:
  // Keeps the whole batches of `answer`, and of them the records in [from, end).
  FetchedRange(const protocol::FetchResponse::Partition& answer, Bytes records, Offset from, std::optional<Offset> end,
               const Settings& settings);

  // Where the next fetch starts. It is `from` if not one whole batch came.
  Offset end() const { return end_; }
  // Of the last batch.
  std::optional<Epoch> last_epoch() const { return last_epoch_; }
  // Whether something that is no batch of format 2 lies at end().
  bool ends_in_garbage() const { return ends_in_garbage_; }
  std::size_t size() const { return records_.size(); }

  Offset position() const { return position_; }
  bool exhausted() const { return position_ >= end_; }
  // Adds up to a few thousand records to `into`. An error comes only after all good records before it.
  Status read(Fetched& into);

 private:
  Status open_next_batch();
  Status read_open_batch(Fetched& into);
  bool is_aborted(record::BatchView batch);

  Bytes records_;
  bool check_crcs_;
  Offset position_, end_, log_end_;
  std::optional<Epoch> last_epoch_;
  bool ends_in_garbage_ = false;

  std::size_t next_batch_ = 0;  // Where it starts in `records_`.
  std::optional<record::RecordReader> reader_;
  Offset batch_end_{};
  Status failure_;

  std::vector<protocol::FetchResponse::AbortedTransaction> upcoming_aborts_;  // The earliest is last.
  std::set<ProducerId> aborting_;
};

}  // namespace klog::client
