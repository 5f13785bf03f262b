#include "tools/topic_report.h"

#include <algorithm>

#include "base/strings.h"
#include "config/settings.h"
#include "tools/read_plan.h"

namespace klog::tools {

Result<TopicReport> report_topic(client::BlockingAdmin& admin, const client::TopicInfo& topic) {
  TopicReport report;
  report.configs = KLOG_TRY(admin.describe_settings(topic.name));
  std::erase_if(report.configs, [](const client::SettingInfo& entry) { return !entry.set_on_topic(); });

  std::vector<TopicPartition> led;
  for (const client::PartitionInfo& partition : topic.partitions) {
    report.partitions.push_back({.info = partition});
    if (partition.leader) led.push_back({topic.name, partition.id});
  }
  if (led.empty()) return report;

  // People describe a topic when something is wrong with it, so a leader that does not answer costs only the offsets.
  const Result<std::vector<Stretch>> logs = locate(admin, led, text::log_start, text::log_end);
  if (!logs) {
    report.offsets_error = logs.error();
    return report;
  }
  for (auto log = logs->begin(); PartitionReport& partition : report.partitions) {
    if (!partition.info.leader) continue;
    partition.start = log->start;
    partition.end = log->end;
    ++log;
  }
  const auto turns_tiering_on = [](const client::SettingInfo& entry) {
    return entry.name == "remote.storage.enable" && to_lower(trim(entry.value.value_or(""))) == "true";
  };
  if (std::ranges::none_of(report.configs, turns_tiering_on)) return report;
  const client::Tiers tiers = KLOG_TRY(admin.describe_tiers(topic.name));
  for (PartitionReport& partition : report.partitions) {
    if (const auto tier = tiers.find({topic.name, partition.info.id}); tier != tiers.end())
      partition.tier = tier->second;
  }
  return report;
}

Status keep_partitions(client::BlockingAdmin& admin, client::TopicInfo& topic, PartitionFilter filter) {
  if (!filter.narrows()) return {};
  std::size_t min_isr = 1;
  if (filter.under_min_isr || filter.at_min_isr) {
    const std::vector<client::SettingInfo> configs = KLOG_TRY(admin.describe_settings(topic.name));
    const auto found = std::ranges::find(configs, "min.insync.replicas", &client::SettingInfo::name);
    if (found != configs.end()) min_isr = parse_integer<std::size_t>(found->value.value_or("")).value_or(1);
  }
  std::erase_if(topic.partitions, [&](const client::PartitionInfo& partition) {
    const std::size_t in_sync = partition.leader ? partition.isr.size() : 0;
    const bool wanted = (filter.under_replicated && in_sync < partition.replicas.size()) ||
                        (filter.unavailable && !partition.leader) || (filter.under_min_isr && in_sync < min_isr) ||
                        (filter.at_min_isr && in_sync == min_isr);
    return !wanted;
  });
  return {};
}

std::size_t replication_factor(const client::TopicInfo& topic) {
  return topic.partitions.empty() ? 0 : topic.partitions.front().replicas.size();
}

Result<std::vector<std::string>> settings_without_effect(client::BlockingAdmin& admin, const std::string& topic) {
  const std::vector<client::SettingInfo> configs = KLOG_TRY(admin.describe_settings(topic));
  std::vector<std::string> names;
  for (const client::SettingInfo& entry : configs) {
    if (entry.set_on_topic() && entry.documentation.starts_with(config::no_effect_notice)) names.push_back(entry.name);
  }
  return names;
}

}  // namespace klog::tools
