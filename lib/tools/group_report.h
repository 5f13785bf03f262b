// How far a group has got: `klog groups describe` and `wait`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/admin_session.h"
#include "tools/backlog.h"

namespace klog::tools {

struct PartitionProgress {
  TopicPartition partition;
  std::optional<Offset> committed;
  std::optional<Offset> end;       // Nothing where there is no leader to ask.
  std::optional<Backlog> backlog;  // Nothing without both.
  std::optional<std::string> member;

  // The age of the first record that waits, or 0 if none does.
  std::optional<std::int64_t> lag_ms(Timestamp now) const;
};

struct GroupReport {
  client::GroupInfo info;
  std::vector<PartitionProgress> partitions;  // Those that are committed or assigned, in order.
  std::optional<Error> lag_error;             // Why even partitions that have a leader have no lag.

  // The sum of those that are known, if any is.
  std::optional<std::int64_t> lag() const;
};

Result<GroupReport> report_group(AdminSession& session, const std::string& group);

struct CatchUp {
  std::string group;
  std::vector<TopicPartition> partitions;  // If empty: all those of the topics that the group commits or is assigned.
  std::int64_t lag = 0;                    // The records that may be left, in all.
  Duration timeout{};
};

struct CatchUpOutcome {
  bool caught_up = false;
  std::optional<std::int64_t> lag;  // Nothing if the group has no commits there.
};

// Aims at the ends as they are now, or for a topic that the group takes up later, as they are then.
Result<CatchUpOutcome> await_catch_up(AdminSession& session, const CatchUp& goal);

}  // namespace klog::tools
