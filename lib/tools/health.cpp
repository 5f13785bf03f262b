#include "tools/health.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include <fmt/ranges.h>

#include "base/strings.h"
#include "base/units.h"
#include "client/channel.h"
#include "client/errors.h"
#include "tools/cluster_report.h"
#include "tools/group_report.h"
#include "tools/suggestions.h"

namespace klog::tools {
namespace {

// A broker that is too old for a question, or keeps the answer from this client, is not unwell for that.
bool is_withheld(const Error& error) {
  return error.code == ErrorCode::unsupported_version || error.code == ErrorCode::cluster_authorization_failed;
}

class HealthCheck {
 public:
  HealthCheck(AdminSession& session, const HealthLimits& limits) : session_{session}, limits_{limits} {}

  Result<std::vector<Problem>> run() {
    const ClusterReport cluster = KLOG_TRY(report_cluster(session_.admin, client::LogSizes::omit));
    if (!cluster.quorum && cluster.quorum.error().code == ErrorCode::cluster_authorization_failed &&
        cluster.topics.empty()) {
      return fail(ErrorCode::cluster_authorization_failed, "this client may describe neither the cluster nor any topic",
                  "allow it to describe the cluster, and all topics and groups");
    }
    check_quorum(cluster.quorum);
    for (const BrokerReport& broker : cluster.brokers) check_broker(broker);
    if (!problems_.empty()) moves_.emplace();  // Asking might take the whole timeout.
    for (const client::TopicInfo& topic : cluster.topics) {
      for (const client::PartitionInfo& partition : topic.partitions)
        check_partition({topic.name, partition.id}, partition);
    }
    // A broker that has been silent once would be waited for again.
    if (std::ranges::count(problems_, "broker_unreachable", &Problem::kind) == 0) KLOG_TRY(check_uploads());
    if (limits_.max_lag) check_groups();
    return std::move(problems_);
  }

 private:
  Problem& add(std::string_view kind, std::string message) { return problems_.emplace_back(kind, std::move(message)); }

  void check_quorum(const Result<client::QuorumInfo>& quorum) {
    if (quorum ? quorum->leader.has_value() : is_withheld(quorum.error())) return;
    add("no_controller", "no controller answers, so no leader can be elected; start a majority of the controllers");
  }

  void check_broker(const BrokerReport& broker) {
    if (!broker.live) {
      add("broker_down", fmt::format("broker {} is down, with {}", broker.id, format_count(broker.replicas, "replica")))
          .broker = broker.id;
    } else if (broker.disk_error && !is_withheld(*broker.disk_error)) {
      add("broker_unreachable", fmt::format("broker {} cannot be reached ({}); see `klog cluster doctor`", broker.id,
                                            broker.disk_error->cause))
          .broker = broker.id;
    } else if (broker.disk_error && limits_.min_free) {
      add("unknown_disk", fmt::format("the free space of broker {} is unknown: {}", broker.id, *broker.disk_error))
          .broker = broker.id;
    }
    for (const client::LogDirInfo& directory : broker.directories) check_directory(broker.id, directory);
  }

  void check_directory(NodeId broker, const client::LogDirInfo& directory) {
    const std::string subject = fmt::format("directory {} of broker {}", quote(directory.path), broker);
    if (directory.failed) {
      add("failed_disk", subject + " has failed; see the broker's log").broker = broker;
    } else if (limits_.min_free && (!directory.free_bytes || !directory.total_bytes)) {
      add("unknown_disk", fmt::format("the free space in {} is unknown, as the broker does not tell", subject)).broker =
          broker;
    } else if (limits_.min_free && *directory.free_bytes < least_free(*directory.total_bytes)) {
      Problem& problem =
          add("low_disk", fmt::format("{} has {} free, less than {}", subject, format_size(*directory.free_bytes),
                                      format_size(least_free(*directory.total_bytes))));
      problem.broker = broker;
      problem.free_bytes = directory.free_bytes;
    }
  }

  std::int64_t least_free(std::int64_t total) const {
    const auto* share = std::get_if<Percent>(&*limits_.min_free);
    if (share == nullptr) return std::get<std::int64_t>(*limits_.min_free);
    return static_cast<std::int64_t>(static_cast<double>(total) * share->value / 100);
  }

  void check_partition(const TopicPartition& name, const client::PartitionInfo& partition) {
    if (!partition.leader) {
      add("offline", fmt::format("{} has no leader; its replicas are on {}", client::partition_subject(name),
                                 fmt::join(partition.replicas, ",")))
          .partition = name;
    } else if (partition.isr.size() < partition.replicas.size() && !only_lacks_newcomers(name, partition)) {
      add("under_replicated", fmt::format("{} has {} of {} replicas in sync", client::partition_subject(name),
                                          partition.isr.size(), partition.replicas.size()))
          .partition = name;
    }
  }

  // Replicas that a move is still filling take nothing away.
  bool only_lacks_newcomers(const TopicPartition& name, const client::PartitionInfo& partition) {
    if (!moves_) moves_ = session_.admin.list_moves().value_or(client::Moves{});
    const auto move = moves_->find(name);
    return move != moves_->end() && std::ranges::all_of(partition.replicas, [&](NodeId node) {
             return std::ranges::count(partition.isr, node) + std::ranges::count(move->second.adding, node) > 0;
           });
  }

  Status check_uploads() {
    const client::Tiers tiers = KLOG_TRY(session_.admin.describe_tiers(std::nullopt));
    for (const auto& [name, tier] : tiers) {
      if (!tier.backlog) continue;
      add("uploads_behind", fmt::format("{} has {} waiting to be uploaded: {}", client::partition_subject(name),
                                        format_size(tier.pending_bytes), printable(*tier.backlog)))
          .partition = name;
    }
    return {};
  }

  void check_groups() {
    for (const std::string& group : limits_.groups) check_group(group, true);
    if (!limits_.groups.empty()) return;
    const Result<std::vector<client::GroupListing>> all = session_.admin.list_groups();
    if (!all) add("unknown_lag", fmt::format("the groups cannot be listed: {}", all.error()));
    for (const auto& group : all.value_or(std::vector<client::GroupListing>{})) check_group(group.name, false);
  }

  // Only a group that was named must exist and have commits.
  void check_group(const std::string& group, bool named) {
    const auto unknown = [&](std::string_view why) {
      add("unknown_lag", fmt::format("the lag of group {} is unknown: {}", quote(group), why)).group = group;
    };
    const Result<GroupReport> report = report_group(session_, group);
    if (!report) {
      if (!named && report.error().code == ErrorCode::group_id_not_found) return;
      return unknown(with_nearest_group(session_.admin, group, report.error()).message());
    }
    if (report->lag_error) return unknown(report->lag_error->message());
    const std::optional<std::int64_t> lag = report->lag();
    if (!lag && named) return unknown("it has no commit in a partition that has a leader");
    if (lag <= limits_.max_lag) return;
    const bool exact = std::ranges::all_of(
        report->partitions, [](const PartitionProgress& each) { return !each.backlog || each.backlog->exact; });
    Problem& problem = add("lag", fmt::format("group {} is {}{} behind, more than {}", quote(group),
                                              exact ? "" : "up to ", format_count(*lag, "record"), *limits_.max_lag));
    problem.group = group;
    problem.lag = lag;
  }

  AdminSession& session_;
  const HealthLimits& limits_;
  std::vector<Problem> problems_;
  std::optional<client::Moves> moves_;
};

}  // namespace

Result<std::vector<Problem>> check_health(AdminSession& session, const HealthLimits& limits, Duration patience) {
  const auto started = std::chrono::steady_clock::now();
  for (;;) {
    Result<std::vector<Problem>> problems = HealthCheck{session, limits}.run();
    const Duration waited = std::chrono::steady_clock::now() - started;
    const bool is_final =
        problems ? problems->empty() : client::is_lockout(problems.error().code) || is_withheld(problems.error());
    if (is_final || waited >= patience) return problems;
    // Each look asks about every partition, so a long wait looks less often.
    std::this_thread::sleep_for(std::min(std::clamp<Duration>(waited / 10, 50ms, 2s), patience - waited));
  }
}

}  // namespace klog::tools
