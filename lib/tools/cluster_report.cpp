#include "tools/cluster_report.h"

#include <map>

namespace klog::tools {

Result<ClusterReport> report_cluster(client::BlockingAdmin& admin, client::LogSizes sizes) {
  const client::ClusterInfo cluster = KLOG_TRY(admin.describe_cluster());
  ClusterReport report{.id = cluster.id};
  report.topics = KLOG_TRY(admin.list_topics());
  const client::LogDirsByBroker disks = KLOG_TRY(admin.describe_log_dirs(sizes));
  report.quorum = admin.describe_quorum();

  std::map<NodeId, BrokerReport> brokers;
  for (const client::BrokerInfo& broker : cluster.brokers) brokers[broker.id].live = broker;
  for (const client::TopicInfo& topic : report.topics) {
    for (const client::PartitionInfo& partition : topic.partitions) {
      if (partition.leader) ++brokers[*partition.leader].leaders;
      for (const NodeId id : partition.replicas) ++brokers[id].replicas;
    }
  }
  for (auto& [id, broker] : brokers) {
    broker.id = id;
    if (const auto found = disks.find(id); found != disks.end()) {
      broker.directories = found->second.value_or(std::vector<client::LogDirInfo>{});
      if (!found->second) broker.disk_error = found->second.error();
    }
    report.brokers.push_back(std::move(broker));
  }
  return report;
}

}  // namespace klog::tools
