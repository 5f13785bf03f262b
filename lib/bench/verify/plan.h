// What a verification is to do, and what it found.
#pragma once

#include <functional>

#include "bench/plan.h"
#include "bench/verify/checker.h"
#include "bench/verify/schedule.h"

namespace klog::bench {

struct VerifyPlan {
  Plan load;  // It must have a rate. Its mode and keys mean nothing here.
  std::size_t consumers = 2;
  bool transactions = true;  // They need idempotence.
  std::uint64_t seed = 0;

  std::optional<std::string> dev_cluster;  // The one to break, which must be the one that the clients reach.
  std::optional<Faults> faults;            // Else all that the topics are promised to survive.

  bool is_transactional(std::size_t producer) const { return transactions && producer % 2 == 1; }
};

// A fault, or the end of all faults.
struct FaultEvent {
  Duration at{};  // Since the load began.
  std::optional<Strike> strike;
};

// Called on the thread that runs the verification.
struct VerifyObserver {
  std::function<void()> on_start;  // The cluster and the topic are fit for the plan, and the load begins.
  std::function<void(const FaultEvent&)> on_fault;
  std::function<void(std::string_view)> on_warning;
};

struct VerifyReport {
  std::string topic;
  std::size_t partitions = 0, replicas = 0;
  Duration duration{};  // Of the load.
  Faults fault_kinds;
  std::vector<FaultEvent> faults;
  Verdict verdict;
  std::optional<Error> cut_short;  // What ended the run before its checks did. There may be more to find.
};

}  // namespace klog::bench
