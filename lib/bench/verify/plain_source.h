#pragma once

#include "bench/verify/history.h"
#include "bench/verify/pace.h"

namespace klog::bench {

// A producer that sends at its pace, whatever becomes of the records.
// Threads: the loop only. The history must outlive it.
class PlainSource {
 public:
  PlainSource(Runtime runtime, const client::Settings& settings, History& history, std::size_t index, Pace pace);

  void stop();
  // Whether it has sent its last record.
  bool exhausted() const { return pace_.ended(); }
  // And has heard of them all.
  bool settled() const { return settled_; }

 private:
  void send_due();

  Clock& clock_;
  History& history_;
  std::size_t index_;
  Pace pace_;
  bool settled_ = false;
  client::Producer producer_;
  Timer timer_{clock_};
};

}  // namespace klog::bench
