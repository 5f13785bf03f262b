#include "tools/group_report.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <set>
#include <thread>

namespace klog::tools {
namespace {

// What a report may read to count lag, and the bounds of one partition's share.
constexpr std::size_t lag_budget = 64 << 20, least_lag_share = 16 << 10, most_lag_share = 4 << 20;

CountingLimit share_of_budget(std::size_t partitions) {
  return {.bytes = std::clamp(lag_budget / std::max<std::size_t>(partitions, 1), least_lag_share, most_lag_share)};
}

// What is left of a log behind a commit, which may lie outside it.
Stretch left_after(Stretch log, Offset committed) {
  log.start = std::clamp(committed, log.start, log.end);
  return log;
}

// Nothing for a topic that has been deleted, which commits and assignments outlive for a while.
Result<std::vector<client::PartitionInfo>> partitions_if_any(client::BlockingAdmin& admin, const std::string& name) {
  Result<client::TopicInfo> topic = admin.describe_topic(name);
  if (topic) return std::move(topic->partitions);
  if (topic.error().code == ErrorCode::unknown_topic_or_partition) return std::vector<client::PartitionInfo>{};
  return fail(topic.error());
}

Status fill_in_lag(AdminSession& session, std::map<TopicPartition, PartitionProgress>& rows) {
  std::set<std::string> topics;
  for (const auto& [name, row] : rows) topics.insert(name.topic);
  std::vector<TopicPartition> led;
  for (const std::string& topic : topics) {
    const auto partitions = KLOG_TRY(partitions_if_any(session.admin, topic));
    for (const client::PartitionInfo& each : partitions) {
      if (each.leader && rows.contains({topic, each.id})) led.push_back({topic, each.id});
    }
  }
  const std::vector<Stretch> logs = KLOG_TRY(locate(session.admin, led, text::log_start, text::log_end));
  std::vector<Stretch> left;
  for (const Stretch& log : logs) {
    PartitionProgress& row = rows.at(log.partition);
    row.end = log.end;
    if (row.committed) left.push_back(left_after(log, *row.committed));
  }
  const auto backlogs =
      KLOG_TRY(measure_backlogs(session.thread, session.settings, left, share_of_budget(left.size())));
  for (std::size_t i = 0; i < left.size(); ++i) rows.at(left[i].partition).backlog = backlogs[i];
  return {};
}

// The logs that a group is to get through, as they were when each was first seen.
class CatchUpTarget {
 public:
  CatchUpTarget(AdminSession& session, const CatchUp& goal) : session_{session}, goal_{goal} {}

  Status start() {
    if (!goal_.partitions.empty()) return add(goal_.partitions);
    const Result<client::GroupInfo> info = session_.admin.describe_group(goal_.group);
    if (!info) return info.error().code == ErrorCode::group_id_not_found ? Status{} : fail(info.error());
    for (const client::GroupMemberInfo& member : info->members) {
      for (const TopicPartition& name : member.assignment) KLOG_TRY(add_topic(name.topic));
    }
    return {};
  }

  Result<std::optional<std::int64_t>> lag(const client::GroupPositions& positions, bool for_report) {
    if (goal_.partitions.empty()) {
      for (const auto& [name, offset] : positions) KLOG_TRY(add_topic(name.topic));
    }
    bool has_commits = false;
    std::vector<Stretch> left;
    for (const Stretch& log : logs_) {
      const auto committed = positions.find(log.partition);
      has_commits |= committed != positions.end();
      left.push_back(committed != positions.end() ? left_after(log, committed->second) : log);
    }
    if (!has_commits) return std::nullopt;
    // One record past the goal shows that it is not met.
    const CountingLimit limit{goal_.lag, for_report ? share_of_budget(left.size()).bytes : 0};
    const auto backlogs = KLOG_TRY(measure_backlogs(session_.thread, session_.settings, left, limit));
    std::int64_t records = 0;
    for (const Backlog& backlog : backlogs) records += backlog.records;
    return records;
  }

 private:
  Status add_topic(const std::string& topic) {
    if (!topics_.insert(topic).second) return {};
    const auto partitions = KLOG_TRY(partitions_if_any(session_.admin, topic));
    std::vector<TopicPartition> names;
    for (const client::PartitionInfo& each : partitions) names.push_back({topic, each.id});
    return add(names);
  }

  Status add(std::span<const TopicPartition> partitions) {
    const std::vector<Stretch> found = KLOG_TRY(locate(session_.admin, partitions, text::log_start, text::log_end));
    logs_.insert(logs_.end(), found.begin(), found.end());
    return {};
  }

  AdminSession& session_;
  const CatchUp& goal_;
  std::set<std::string> topics_;
  std::vector<Stretch> logs_;
};

}  // namespace

std::optional<std::int64_t> PartitionProgress::lag_ms(Timestamp now) const {
  if (backlog && backlog->records == 0) return 0;
  if (!backlog || !backlog->oldest) return std::nullopt;
  return std::max<std::int64_t>(raw(now) - raw(*backlog->oldest), 0);
}

std::optional<std::int64_t> GroupReport::lag() const {
  std::optional<std::int64_t> sum;
  for (const PartitionProgress& each : partitions) {
    if (each.backlog) sum = sum.value_or(0) + each.backlog->records;
  }
  return sum;
}

Result<GroupReport> report_group(AdminSession& session, const std::string& group) {
  GroupReport report;
  report.info = KLOG_TRY(session.admin.describe_group(group));
  const client::GroupPositions positions = KLOG_TRY(session.admin.group_positions(group));
  std::map<TopicPartition, PartitionProgress> rows;
  for (const auto& [name, offset] : positions) rows[name].committed = offset;
  for (const client::GroupMemberInfo& member : report.info.members) {
    for (const TopicPartition& name : member.assignment) rows[name].member = member.id;
  }
  // People describe a group when something is wrong, so a leader that does not answer costs only the lag.
  if (const Status filled = fill_in_lag(session, rows); !filled) report.lag_error = filled.error();
  for (auto& [name, row] : rows) {
    row.partition = name;
    report.partitions.push_back(std::move(row));
  }
  return report;
}

Result<CatchUpOutcome> await_catch_up(AdminSession& session, const CatchUp& goal) {
  constexpr Duration pause = 50ms;
  constexpr int looks_between_counts = 20;  // Retention and compaction also shorten a backlog, without any commit.
  const auto started = std::chrono::steady_clock::now();
  CatchUpTarget target{session, goal};
  KLOG_TRY(target.start());
  client::GroupPositions last;
  for (std::int64_t look = 0;; ++look) {
    const client::GroupPositions positions = KLOG_TRY(session.admin.group_positions(goal.group));
    const bool late = std::chrono::steady_clock::now() - started >= goal.timeout;
    if (late || positions != last || look % looks_between_counts == 0) {
      const std::optional<std::int64_t> lag = KLOG_TRY(target.lag(positions, late));
      const bool caught_up = lag && *lag <= goal.lag;
      if (caught_up || late) return CatchUpOutcome{caught_up, lag};
      last = positions;
    }
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace klog::tools
