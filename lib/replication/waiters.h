#pragma once

#include <algorithm>
#include <vector>

#include "base/callback.h"
#include "base/error_code.h"
#include "base/ids.h"

namespace klog::replication {

// Producers that wait for a mark of the log, such as the high watermark, to reach the end of their batch.
// A callback must not add to the same list.
class Waiters {
 public:
  void add(Offset end, Callback<ErrorCode> done) {
    // Almost always at the back: only a retry waits for something older.
    waiting_.insert(std::ranges::upper_bound(waiting_, end, {}, &Waiter::end), {end, std::move(done)});
  }

  void release_up_to(Offset mark) {
    finish(std::ranges::upper_bound(waiting_, mark, {}, &Waiter::end), ErrorCode::none);
  }
  void fail_all(ErrorCode why) { finish(waiting_.end(), why); }

 private:
  struct Waiter {
    Offset end;
    Callback<ErrorCode> done;
  };

  void finish(std::vector<Waiter>::iterator last, ErrorCode outcome) {
    for (auto waiter = waiting_.begin(); waiter != last; ++waiter) waiter->done(outcome);
    waiting_.erase(waiting_.begin(), last);
  }

  std::vector<Waiter> waiting_;
};

}  // namespace klog::replication
