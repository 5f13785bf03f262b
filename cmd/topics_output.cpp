#include "cmd/topics_output.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "base/json_writer.h"
#include "base/strings.h"
#include "base/units.h"
#include "cmd/output.h"

namespace klog::cmd {
namespace {

template <class T>
std::string cell_or_dash(const std::optional<T>& value) {
  return value ? fmt::format("{}", *value) : "-";
}

std::string node_list(std::span<const NodeId> nodes) {
  return nodes.empty() ? "-" : fmt::format("{}", fmt::join(nodes, ","));
}

// Kafka before 2.8 has no ids.
std::optional<TopicId> id_of(const client::TopicInfo& topic) {
  return topic.id ? std::optional{topic.id} : std::nullopt;
}

void print_report_json(const client::TopicInfo& topic, const tools::TopicReport& report) {
  std::string line;
  JsonWriter json{line};
  json.begin_object().field("name", topic.name).field("id", id_of(topic)).field("internal", topic.internal);
  json.key("configs").begin_object();
  for (const client::ConfigEntry& entry : report.configs) json.field(entry.name, entry.value);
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
  json.end_array().end_object();
  print_line(line);
}

void print_report_text(const client::TopicInfo& topic, const tools::TopicReport& report) {
  print_line(fmt::format("Topic    {}{}", printable(topic.name), topic.internal ? " (internal)" : ""));
  print_line(fmt::format("Id       {}", cell_or_dash(id_of(topic))));
  for (const client::ConfigEntry& entry : report.configs) {
    print_line(printable(fmt::format("Setting  {}={}", entry.name, entry.value.value_or("(secret)"))));
  }
  const bool is_tiered = std::ranges::any_of(report.partitions, [](const auto& each) { return each.tier.has_value(); });
  std::vector<std::string> headings{"PARTITION", "LEADER", "EPOCH", "REPLICAS", "ISR", "START", "END"};
  if (is_tiered) headings.insert(headings.end(), {"LOCAL-START", "LOCAL", "REMOTE"});
  Table table{headings};
  for (const auto& [info, start, end, tier] : report.partitions) {
    std::vector<std::string> row{fmt::format("{}", info.id), cell_or_dash(info.leader), cell_or_dash(info.leader_epoch),
                                 node_list(info.replicas),   node_list(info.isr),       cell_or_dash(start),
                                 cell_or_dash(end)};
    if (tier) {
      row.insert(row.end(), {fmt::format("{}", tier->local_start), format_size(tier->local_bytes),
                             format_size(tier->remote_bytes)});
    }
    row.resize(headings.size(), "-");
    table.add_row(std::move(row));
  }
  table.print();
}

}  // namespace

void print_topic_list(std::span<const client::TopicInfo> topics, bool json) {
  if (!json) {
    Table table{{"NAME", "PARTITIONS", "REPLICAS"}};
    for (const client::TopicInfo& topic : topics)
      table.add(topic.name, topic.partitions.size(), tools::replication_factor(topic));
    return table.print();
  }
  std::string lines;
  for (const client::TopicInfo& topic : topics) {
    JsonWriter object{lines};
    object.begin_object().field("name", topic.name).field("partition_count", topic.partitions.size());
    object.field("replication_factor", tools::replication_factor(topic)).field("internal", topic.internal).end_object();
    lines += '\n';
  }
  print(lines);
}

void warn_of_idle_settings(client::BlockingAdmin& admin, const std::string& topic) {
  // The topic exists by now, so failing to find out is no reason to fail the command.
  const auto names = tools::settings_without_effect(admin, topic).value_or(std::vector<std::string>{});
  for (const std::string& name : names) {
    warn(fmt::format("{} is stored for topic {}, but has no effect in this version of klog", name, quote(topic)));
  }
}

void print_topic_report(const client::TopicInfo& topic, const tools::TopicReport& report, bool json) {
  json ? print_report_json(topic, report) : print_report_text(topic, report);
}

}  // namespace klog::cmd
