#include "bench/topic.h"

#include <algorithm>

namespace klog::bench {

std::string topic_name(const Plan& plan, std::uint64_t run_id) {
  return plan.topic.value_or(fmt::format("klog-bench-{:016x}", run_id));
}

Result<client::TopicInfo> find_or_create(client::BlockingAdmin& admin, const Plan& plan, const std::string& name) {
  if (plan.topic) {
    Result<client::TopicInfo> found = admin.describe_topic(name);
    if (found || found.error().code != ErrorCode::unknown_topic_or_partition || plan.mode == Mode::consume)
      return found;
  }
  const client::ClusterInfo cluster = KLOG_TRY(admin.describe_cluster());
  const auto replicas = static_cast<std::int16_t>(std::min<std::size_t>(cluster.brokers.size(), 3));
  return admin.create_topic({name, plan.partitions, plan.replicas.value_or(replicas), plan.configs});
}

bool may_exist(const Result<client::TopicInfo>& topic) {
  return topic || topic.error().code == ErrorCode::cancelled ||
         (is_retriable(topic.error().code) && topic.error().code != ErrorCode::cluster_unreachable);
}

bool remove_topic(client::BlockingAdmin& admin, const std::string& name) {
  const Status deleted = admin.delete_topic(name);
  return deleted || deleted.error().code == ErrorCode::unknown_topic_or_partition;
}

Result<std::vector<client::Assignment>> extent_of(client::BlockingAdmin& admin, const client::TopicInfo& topic) {
  std::vector<client::OffsetQuery> queries;
  for (const client::PartitionInfo& partition : topic.partitions) {
    queries.push_back({{topic.name, partition.id}, client::Earliest{}});
    queries.push_back({{topic.name, partition.id}, client::Latest{}});
  }
  const auto offsets = KLOG_TRY(admin.list_offsets(queries));
  std::vector<client::Assignment> extent;
  for (std::size_t i = 0; i < queries.size(); i += 2)
    extent.push_back({queries[i].partition, *offsets[i], offsets[i + 1]});
  return extent;
}

std::uint64_t offsets_in(std::span<const client::Assignment> extent) {
  std::int64_t sum = 0;
  for (const client::Assignment& assignment : extent) sum += *assignment.end - std::get<Offset>(assignment.start);
  return static_cast<std::uint64_t>(sum);
}

}  // namespace klog::bench
