#pragma once

#include <cstdint>

#include "sim/cluster/auditor.h"

namespace klog::sim {

struct Summary {
  Activity activity;
  std::int64_t acknowledged = 0;
  std::int64_t transactions = 0;
  std::int64_t uploads = 0;
  std::int64_t voter_changes = 0;
  std::uint64_t events = 0;
  std::uint64_t trace = 0;
};

// A minute of load and faults on a cluster whose shape and settings come from the seed; then healing, and reading back.
// The error is the first broken invariant.
Result<Summary> run_scenario(std::uint64_t seed);

}  // namespace klog::sim
