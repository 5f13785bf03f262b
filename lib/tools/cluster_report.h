// What `klog cluster describe` finds out.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/blocking.h"

namespace klog::tools {

struct BrokerReport {
  NodeId id{};
  std::optional<client::BrokerInfo> live;  // Nothing for one that is down, and known only by its replicas.
  std::int64_t leaders = 0, replicas = 0;
  std::vector<client::LogDirInfo> directories;
  std::optional<Error> disk_error;  // Why a live broker has no directories.
};

struct ClusterReport {
  std::string id;
  std::vector<client::TopicInfo> topics;
  std::vector<BrokerReport> brokers;  // By id.
  Result<client::QuorumInfo> quorum;
};

// People look at a cluster when something is wrong with it, so it fails only if no broker answers at all.
Result<ClusterReport> report_cluster(client::BlockingAdmin& admin, client::LogSizes sizes);

}  // namespace klog::tools
