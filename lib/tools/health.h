// What `klog cluster health` checks.
#pragma once

#include <variant>
#include <vector>

#include "tools/admin_session.h"
#include "tools/problem.h"

namespace klog::tools {

struct Percent {
  double value = 0;
};
// Bytes, or a share of the file system.
using FreeSpace = std::variant<std::int64_t, Percent>;

struct HealthLimits {
  std::optional<std::int64_t> max_lag;  // In records, for each group.
  std::vector<std::string> groups;      // If empty, the limit holds for all that have a lag.
  std::optional<FreeSpace> min_free;    // For each log directory.
};

// Looks until there is no problem or `patience` has passed, and at least once. A limit that cannot be checked is a
// problem, since an alert must not fall silent. It fails only if no broker answers the last look, or the
// client may describe nothing.
Result<std::vector<Problem>> check_health(AdminSession& session, const HealthLimits& limits, Duration patience);

}  // namespace klog::tools
