#include <algorithm>
#include <map>

#include <fmt/ranges.h>

#include "base/json_writer.h"
#include "base/strings.h"
#include "base/units.h"
#include "cmd/groups.h"
#include "cmd/output.h"
#include "tools/wall_time.h"

namespace klog::cmd {
namespace {

std::optional<std::string_view> if_given(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional<std::string_view>{text};
}

template <class T>
std::string known_or_dash(const std::optional<T>& value) {
  return value ? fmt::format("{}", *value) : "-";
}

std::map<std::string, std::vector<PartitionId>> share_by_topic(const client::GroupMemberInfo& member) {
  std::map<std::string, std::vector<PartitionId>> topics;
  for (const auto& [topic, partition] : member.assignment) topics[topic].push_back(partition);
  return topics;
}

void write_listing(JsonWriter& json, const client::GroupListing& group) {
  json.field("group", group.name).field("state", if_given(group.state)).field("protocol", group.protocol);
  json.field("protocol_type", if_given(group.protocol_type)).field("coordinator", group.coordinator);
}

void print_group_json(const tools::GroupReport& report, Timestamp now) {
  std::string line;
  JsonWriter json{line};
  write_listing(json.begin_object(), report.info.listing);
  json.field("assignor", if_given(report.info.assignor)).field("lag", report.lag()).key("members").begin_array();
  for (const client::GroupMemberInfo& member : report.info.members) {
    json.begin_object().field("id", member.id).field("instance_id", member.instance_id);
    json.field("client_id", member.client_id).field("host", member.host).key("assignment").begin_array();
    for (const auto& [topic, partition] : member.assignment)
      json.begin_object().field("topic", topic).field("partition", partition).end_object();
    json.end_array().end_object();
  }
  json.end_array().key("offsets").begin_array();
  for (const tools::PartitionProgress& row : report.partitions) {
    json.begin_object().field("topic", row.partition.topic).field("partition", row.partition.partition);
    json.field("committed", row.committed).field("end_offset", row.end);
    json.field("lag", row.backlog ? std::optional{row.backlog->records} : std::nullopt);
    json.field("lag_exact", row.backlog ? std::optional{row.backlog->exact} : std::nullopt);
    json.field("lag_ms", row.lag_ms(now)).field("member", row.member).end_object();
  }
  json.end_array().end_object();
  print_line(line);
}

void print_member_table(const client::GroupInfo& group) {
  Table table{{"MEMBER", "CLIENT", "HOST", "ASSIGNMENT"}};
  for (const client::GroupMemberInfo& member : group.members) {
    std::vector<std::string> shares;
    for (const auto& [topic, ids] : share_by_topic(member))
      shares.push_back(fmt::format("{}:{}", topic, fmt::join(ids, ",")));
    table.add(member.id, member.client_id, member.host,
              shares.empty() ? "-" : fmt::format("{}", fmt::join(shares, " ")));
  }
  table.print();
}

void print_progress_table(const tools::GroupReport& report, Timestamp now) {
  Table table{{"TOPIC", "PARTITION", "COMMITTED", "END", "LAG", "AGE", "MEMBER"}};
  for (const tools::PartitionProgress& row : report.partitions) {
    const std::optional<std::int64_t> age = row.lag_ms(now);
    table.add(row.partition.topic, row.partition.partition, known_or_dash(row.committed), known_or_dash(row.end),
              row.backlog ? fmt::format("{}{}", row.backlog->exact ? "" : "~", row.backlog->records) : "-",
              age && row.backlog->records > 0 ? format_duration(from_millis(*age)) : "-", known_or_dash(row.member));
  }
  table.print();
}

}  // namespace

void print_group_list(std::span<const client::GroupListing> groups, bool json) {
  Table table{{"GROUP", "STATE", "PROTOCOL", "COORDINATOR"}};
  std::string lines;
  for (const client::GroupListing& group : groups) {
    table.add(group.name, known_or_dash(if_given(group.state)), group.protocol, group.coordinator);
    JsonWriter object{lines};
    write_listing(object.begin_object(), group);
    object.end_object();
    lines += '\n';
  }
  json ? print(lines) : table.print();
}

void print_group_report(const tools::GroupReport& report, GroupSections sections, bool json) {
  const Timestamp now = tools::wall_time();
  if (json) return print_group_json(report, now);
  const client::GroupListing& group = report.info.listing;
  print_line(fmt::format("Group        {}", printable(group.name)));
  print_line(fmt::format("State        {}", printable(group.state)));
  print_line(printable(fmt::format("Protocol     {}{}{}", group.protocol, report.info.assignor.empty() ? "" : ", ",
                                   report.info.assignor)));
  print_line(fmt::format("Coordinator  {}", group.coordinator));
  print_line(fmt::format("Lag          {}", known_or_dash(report.lag())));
  if (sections.members && !report.info.members.empty()) print_member_table(report.info);
  if (sections.offsets && !report.partitions.empty()) print_progress_table(report, now);
}

void print_reset(const std::string& group, std::span<const tools::ResetMove> moves, bool executed, bool json) {
  Table table{{"TOPIC", "PARTITION", "COMMITTED", "NEW"}};
  std::string lines;
  for (const tools::ResetMove& move : moves) {
    table.add(move.partition.topic, move.partition.partition, known_or_dash(move.from), move.to);
    JsonWriter object{lines};
    object.begin_object()
        .field("group", group)
        .field("topic", move.partition.topic)
        .field("partition", move.partition.partition);
    object.field("committed", move.from).field("new_offset", move.to).field("executed", executed).end_object();
    lines += '\n';
  }
  json ? print(lines) : table.print();
}

}  // namespace klog::cmd
