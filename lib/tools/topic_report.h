// What `klog topics` finds out about a topic.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "client/blocking.h"

namespace klog::tools {

struct PartitionReport {
  client::PartitionInfo info;
  std::optional<Offset> start, end;  // Nothing where there is no leader to ask.
  std::optional<client::TierInfo> tier;
};

struct TopicReport {
  std::vector<client::SettingInfo> configs;  // Only those set on the topic itself.
  std::vector<PartitionReport> partitions;
  std::optional<Error> offsets_error;  // Why even partitions that have a leader have no offsets.
};

Result<TopicReport> report_topic(client::BlockingAdmin& admin, const client::TopicInfo& topic);

// Any number of these narrow a report down to the partitions that meet one of them.
struct PartitionFilter {
  bool under_replicated = false, unavailable = false;
  bool under_min_isr = false, at_min_isr = false;

  bool narrows() const { return under_replicated || unavailable || under_min_isr || at_min_isr; }
};
Status keep_partitions(client::BlockingAdmin& admin, client::TopicInfo& topic, PartitionFilter filter);

// The number of replicas of its first partition, which is how Kafka defines it.
std::size_t replication_factor(const client::TopicInfo& topic);

// The settings of the topic that its cluster says it stores but does not act on.
Result<std::vector<std::string>> settings_without_effect(client::BlockingAdmin& admin, const std::string& topic);

}  // namespace klog::tools
