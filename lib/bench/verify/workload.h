#pragma once

#include <list>

#include "bench/verify/group_reader.h"
#include "bench/verify/plain_source.h"
#include "bench/verify/plan.h"
#include "bench/verify/transaction_source.h"

namespace klog::bench {

// The group that reads, and then those of the bookmarks, which are also the transactional ids.
std::vector<std::string> group_names(const VerifyPlan& plan, std::uint64_t run_id);

// All the producers and consumers of a plan, which start when this is made.
// Threads: the loop only. The history must outlive it.
class Workload {
 public:
  Workload(Runtime runtime, const VerifyPlan& plan, client::Settings settings, History& history, std::uint64_t run_id);

  void stop_writing();
  bool has_sent_all() const;
  // Whether every record is reported and every transaction has ended.
  bool has_settled() const;

  void stop_reading();
  bool has_left_group() const;

 private:
  std::list<PlainSource> plain_;
  std::list<TransactionSource> transactional_;
  std::list<GroupReader> readers_;
};

}  // namespace klog::bench
