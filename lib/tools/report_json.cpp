#include "tools/report_json.h"

namespace klog::tools {
namespace {

std::optional<std::string_view> if_given(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional<std::string_view>{text};
}

}  // namespace

JsonWriter& write_listing(JsonWriter& json, const client::TopicInfo& topic) {
  json.field("name", topic.name).field("partition_count", topic.partitions.size());
  return json.field("replication_factor", replication_factor(topic)).field("internal", topic.internal);
}

JsonWriter& write_report(JsonWriter& json, const client::TopicInfo& topic, const TopicReport& report) {
  // Kafka before 2.8 has no ids.
  json.field("name", topic.name)
      .field("id", topic.id ? std::optional{topic.id} : std::nullopt)
      .field("internal", topic.internal);
  json.key("configs").begin_object();
  for (const client::SettingInfo& entry : report.configs) json.field(entry.name, entry.value);
  json.end_object().key("partitions").begin_array();
  for (const auto& [info, start, end, tier] : report.partitions) {
    json.begin_object()
        .field("partition", info.id)
        .field("leader", info.leader)
        .field("leader_epoch", info.leader_epoch);
    json.field("replicas", info.replicas).field("isr", info.isr);
    json.field("start_offset", start).field("end_offset", end);
    if (tier) {
      json.field("local_start_offset", tier->local_start).field("local_bytes", tier->local_bytes);
      json.field("remote_bytes", tier->remote_bytes).field("pending_upload_bytes", tier->pending_bytes);
    }
    json.end_object();
  }
  return json.end_array();
}

JsonWriter& write_listing(JsonWriter& json, const client::GroupListing& group) {
  json.field("group", group.name).field("state", if_given(group.state)).field("protocol", group.protocol);
  return json.field("protocol_type", if_given(group.protocol_type)).field("coordinator", group.coordinator);
}

JsonWriter& write_report(JsonWriter& json, const GroupReport& report, Timestamp now) {
  write_listing(json, report.info.listing);
  json.field("assignor", if_given(report.info.assignor)).field("lag", report.lag()).key("members").begin_array();
  for (const client::GroupMemberInfo& member : report.info.members) {
    json.begin_object().field("id", member.id).field("instance_id", member.instance_id);
    json.field("client_id", member.client_id).field("host", member.host).key("assignment").begin_array();
    for (const auto& [topic, partition] : member.assignment)
      json.begin_object().field("topic", topic).field("partition", partition).end_object();
    json.end_array().end_object();
  }
  json.end_array().key("offsets").begin_array();
  for (const PartitionProgress& row : report.partitions) {
    json.begin_object().field("topic", row.partition.topic).field("partition", row.partition.partition);
    json.field("committed", row.committed).field("end_offset", row.end);
    json.field("lag", row.backlog ? std::optional{row.backlog->records} : std::nullopt);
    json.field("lag_exact", row.backlog ? std::optional{row.backlog->exact} : std::nullopt);
    json.field("lag_ms", row.lag_ms(now)).field("member", row.member).end_object();
  }
  return json.end_array();
}

}  // namespace klog::tools
