#include "console/routes.h"
#include "tools/report_json.h"

namespace klog::console {
namespace {

void write_condition(JsonWriter& json, const Picture& picture, const client::TopicInfo& topic) {
  std::int64_t offsets = 0, bytes = 0, under_replicated = 0, offline = 0;
  for (const client::PartitionInfo& partition : topic.partitions) {
    if (const ReplicaPicture* log = picture.best_replica(topic, partition)) {
      offsets += log->high_watermark - log->start_offset;
      bytes += log->bytes;
    }
    under_replicated += partition.isr.size() < partition.replicas.size() ? 1 : 0;
    offline += partition.leader && picture.answers(*partition.leader) ? 0 : 1;
  }
  json.field("offsets", offsets).field("bytes", bytes);
  json.field("under_replicated", under_replicated).field("offline", offline);
}

void write_logs(JsonWriter& json, const Picture& picture, const client::TopicInfo& topic) {
  json.begin_array();
  for (const client::PartitionInfo& partition : topic.partitions) {
    for (const NodeId broker : partition.replicas) {
      const ReplicaPicture* log = picture.replica(topic, partition.id, broker);
      if (log == nullptr) continue;
      json.begin_object().field("partition", partition.id).field("broker", broker);
      json.field("start_offset", log->start_offset).field("high_watermark", log->high_watermark);
      json.field("end_offset", log->end_offset).field("bytes", log->bytes);
      json.field("held_at", log->held_at()).field("stale", !picture.answers(broker)).end_object();
    }
  }
  json.end_array();
}

void write_positions(JsonWriter& json, const Picture& picture, const std::string& topic) {
  json.begin_array();
  for (const auto& [name, group] : picture.groups) {
    for (const auto& [partition, offset] : group.committed) {
      if (partition.topic != topic) continue;
      json.begin_object().field("group", name).field("partition", partition.partition);
      json.field("committed", offset).end_object();
    }
  }
  json.end_array();
}

// None while no broker can tell, as the rest is worth seeing just then.
std::vector<client::SettingInfo> own_settings(const Cluster& cluster, const std::string& topic) {
  Result<client::Settings> settings = cluster.reachable();
  if (!settings) return {};
  settings->timeout = 300ms;
  auto configs =
      tools::AdminSession{*settings}.admin.describe_settings(topic).value_or(std::vector<client::SettingInfo>{});
  std::erase_if(configs, [](const client::SettingInfo& entry) { return !entry.set_on_topic(); });
  return configs;
}

}  // namespace

Answer get_topics(Cluster& cluster, const http::Request& /*request*/) {
  return cluster.watcher.look([](const Picture& picture) {
    std::string body;
    JsonWriter json{body};
    json.begin_array();
    for (const client::TopicInfo& topic : picture.topics) {
      write_condition(tools::write_listing(json.begin_object(), topic), picture, topic);
      json.end_object();
    }
    json.end_array();
    return body;
  });
}

Answer get_topic(Cluster& cluster, const http::Request& request) {
  const client::TopicInfo topic = KLOG_TRY(named_topic(cluster, request, "name"));
  tools::TopicReport report{.configs = own_settings(cluster, topic.name)};
  return cluster.watcher.look([&](const Picture& picture) {
    for (const client::PartitionInfo& partition : topic.partitions) {
      tools::PartitionReport& row = report.partitions.emplace_back(partition);
      const ReplicaPicture* log = picture.best_replica(topic, partition);
      if (log == nullptr || !partition.leader) continue;
      row.start = log->start_offset;
      row.end = log->high_watermark;
    }
    std::string body;
    JsonWriter json{body};
    tools::write_report(json.begin_object(), topic, report);
    write_logs(json.key("logs"), picture, topic);
    write_positions(json.key("positions"), picture, topic.name);
    json.end_object();
    return body;
  });
}

}  // namespace klog::console
