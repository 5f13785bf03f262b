#include <algorithm>
#include <map>

#include <fmt/ranges.h>

#include "base/json_writer.h"
#include "base/strings.h"
#include "base/units.h"
#include "cmd/groups.h"
#include "cmd/output.h"
#include "runtime/posix/process.h"
#include "tools/report_json.h"

namespace klog::cmd {
namespace {

std::map<std::string, std::vector<PartitionId>> share_by_topic(const client::GroupMemberInfo& member) {
  std::map<std::string, std::vector<PartitionId>> topics;
  for (const auto& [topic, partition] : member.assignment) topics[topic].push_back(partition);
  return topics;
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
    table.add(row.partition.topic, row.partition.partition, or_dash(row.committed), or_dash(row.end),
              row.backlog ? fmt::format("{}{}", row.backlog->exact ? "" : "~", row.backlog->records) : "-",
              age && row.backlog->records > 0 ? format_duration(from_millis(*age)) : "-", or_dash(row.member));
  }
  table.print();
}

}  // namespace

void print_group_list(std::span<const client::GroupListing> groups, bool json) {
  Table table{{"GROUP", "STATE", "PROTOCOL", "COORDINATOR"}};
  std::string lines;
  for (const client::GroupListing& group : groups) {
    table.add(group.name, group.state.empty() ? "-" : group.state, group.protocol, group.coordinator);
    JsonWriter object{lines};
    tools::write_listing(object.begin_object(), group).end_object();
    lines += '\n';
  }
  json ? print(lines) : table.print();
}

void print_group_report(const tools::GroupReport& report, GroupSections sections, bool json) {
  const Timestamp now = posix::wall_time();
  if (json) {
    std::string line;
    JsonWriter object{line};
    tools::write_report(object.begin_object(), report, now).end_object();
    return print_line(line);
  }
  const client::GroupListing& group = report.info.listing;
  print_line(fmt::format("Group        {}", printable(group.name)));
  print_line(fmt::format("State        {}", printable(group.state)));
  print_line(printable(fmt::format("Protocol     {}{}{}", group.protocol, report.info.assignor.empty() ? "" : ", ",
                                   report.info.assignor)));
  print_line(fmt::format("Coordinator  {}", group.coordinator));
  print_line(fmt::format("Lag          {}", or_dash(report.lag())));
  if (sections.members && !report.info.members.empty()) print_member_table(report.info);
  if (sections.offsets && !report.partitions.empty()) print_progress_table(report, now);
}

void print_reset(const std::string& group, std::span<const tools::ResetMove> moves, bool executed, bool json) {
  Table table{{"TOPIC", "PARTITION", "COMMITTED", "NEW"}};
  std::string lines;
  for (const tools::ResetMove& move : moves) {
    table.add(move.partition.topic, move.partition.partition, or_dash(move.from), move.to);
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
