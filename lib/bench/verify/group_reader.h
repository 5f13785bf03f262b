#pragma once

#include "bench/verify/history.h"

namespace klog::bench {

// A member of the run's group. Every few seconds, and after an error, it leaves and joins again, so that partitions
// change hands.
// Threads: the loop only. The history must outlive it.
class GroupReader {
 public:
  GroupReader(Runtime runtime, client::Settings settings, History& history, std::uint64_t seed);

  // It reads nothing after this.
  void stop();
  bool has_left() const { return !member_; }

 private:
  void join();
  void read();
  void leave();

  Runtime runtime_;
  client::Settings settings_;
  History& history_;
  Random random_;
  bool member_ = false, leaving_ = false, stopped_ = false;
  std::optional<client::GroupConsumer> consumer_;
  Timer timer_{runtime_.clock};
};

}  // namespace klog::bench
