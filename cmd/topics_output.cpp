#include "cmd/topics_output.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "base/json_writer.h"
#include "base/strings.h"
#include "base/units.h"
#include "cmd/output.h"
#include "tools/report_json.h"

namespace klog::cmd {
namespace {

std::string node_list(std::span<const NodeId> nodes) {
  return nodes.empty() ? "-" : fmt::format("{}", fmt::join(nodes, ","));
}

void print_report_text(const client::TopicInfo& topic, const tools::TopicReport& report) {
  print_line(fmt::format("Topic    {}{}", printable(topic.name), topic.internal ? " (internal)" : ""));
  print_line(fmt::format("Id       {}", topic.id ? topic.id.to_string() : "-"));
  for (const client::SettingInfo& entry : report.configs) {
    print_line(printable(fmt::format("Setting  {}={}", entry.name, entry.value.value_or("(secret)"))));
  }
  const bool is_tiered = std::ranges::any_of(report.partitions, [](const auto& each) { return each.tier.has_value(); });
  std::vector<std::string> headings{"PARTITION", "LEADER", "EPOCH", "REPLICAS", "ISR", "START", "END"};
  if (is_tiered) headings.insert(headings.end(), {"LOCAL-START", "LOCAL", "REMOTE"});
  Table table{headings};
  for (const auto& [info, start, end, tier] : report.partitions) {
    std::vector<std::string> row{fmt::format("{}", info.id),
                                 or_dash(info.leader),
                                 or_dash(info.leader_epoch),
                                 node_list(info.replicas),
                                 node_list(info.isr),
                                 or_dash(start),
                                 or_dash(end)};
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
    tools::write_listing(object.begin_object(), topic).end_object();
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
  if (!json) return print_report_text(topic, report);
  std::string line;
  JsonWriter object{line};
  tools::write_report(object.begin_object(), topic, report).end_object();
  print_line(line);
}

}  // namespace klog::cmd
