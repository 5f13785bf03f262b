// The two halves of state that lives on a compacted partition: the rules, and the log that they write to.
// Threads: the loop only.
#pragma once

#include "base/bytes.h"
#include "base/callback.h"
#include "base/result.h"
#include "record/record.h"

namespace klog::coordinator {

// A batch is atomic, so this bounds what one decision can change.
inline constexpr std::size_t max_batch_bytes = std::size_t{8} << 20;

// What a coordinator knows of one partition. It lasts for one leader epoch.
class Machine {
 public:
  virtual ~Machine() = default;

  // The only writer of its durable state, both while loading and after each append. Compaction may have removed any
  // record that a later one replaces. `batch` tells of the record's transaction, or that it is a marker.
  virtual Status replay(record::BatchView batch, const record::Record& record) = 0;
  // The whole log has been replayed. It may write from now on.
  virtual void activate() = 0;
  // Of its groups, or whatever else it keeps by key.
  virtual std::size_t count() const = 0;
};

// A machine's log. It outlives the machine.
class Journal {
 public:
  virtual ~Journal() = default;

  // Appends one batch and has the machine replay it, so that the next decision sees it. After a failure neither has
  // happened: `not_coordinator`, `coordinator_not_available`, `message_too_large`, or for a batch of a transaction
  // `invalid_producer_epoch`.
  virtual Status append(Bytes batch) = 0;
  // Calls `done` once all that the machine has replayed is committed. Every reply, even a refusal, waits for this.
  // After `not_coordinator` or `coordinator_not_available` those records may or may not survive.
  virtual void when_committed(Callback<ErrorCode> done) = 0;
  // Makes when_committed() from now on also wait for proof that nobody else led the partition by now. A write is such a
  // proof; an answer without one could come from a coordinator that has not heard that it was replaced.
  virtual void confirm_leadership() = 0;
  // Of the partition's leadership. It fences the markers of earlier coordinators.
  virtual Epoch epoch() const = 0;
};

// Gives `outcome` to `done` once the state that it was read from is committed, or else the reason why it is not.
template <class T>
void reply_on_commit(Journal& journal, Result<T> outcome, Callback<Result<T>> done) {
  journal.when_committed([outcome = std::move(outcome), done = std::move(done)](ErrorCode error) mutable {
    if (error != ErrorCode::none) return done(fail(error));
    done(std::move(outcome));
  });
}

}  // namespace klog::coordinator
