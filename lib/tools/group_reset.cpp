#include "tools/group_reset.h"

#include <algorithm>
#include <set>

#include <fmt/ranges.h>

#include "base/strings.h"
#include "base/units.h"
#include "tools/text_file.h"

namespace klog::tools {
namespace {

constexpr std::size_t max_positions_file = 64 << 20;

// Kafka's tool quotes some topic names.
std::optional<std::pair<TopicPartition, Offset>> parse_position(std::string_view line) {
  std::vector<std::string_view> cells = split_list(line);
  if (cells.size() != 3) return std::nullopt;
  for (std::string_view& cell : cells) {
    if (cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"')) cell = cell.substr(1, cell.size() - 2);
  }
  const auto partition = parse_integer<std::int32_t>(cells[1]);
  const auto offset = parse_integer<std::int64_t>(cells[2]);
  if (!partition || !offset || *partition < 0 || *offset < 0) return std::nullopt;
  return std::pair{TopicPartition{std::string{cells[0]}, PartitionId{*partition}}, Offset{*offset}};
}

Result<client::GroupPositions> parse_positions(std::string_view text, const std::string& path) {
  client::GroupPositions positions;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
    const std::string_view line = trim(text.substr(0, length));
    text.remove_prefix(length);
    if (line.empty()) continue;
    const auto position = parse_position(line);
    if (!position || !positions.insert(*position).second) {
      return fail(ErrorCode::invalid_usage, fmt::format("line {} of {} is {}", number, quote(path), quote(line)),
                  "give each partition one line topic,partition,offset, as --export prints them");
    }
  }
  if (positions.empty()) return fail(ErrorCode::invalid_usage, fmt::format("{} holds no offsets", quote(path)));
  return positions;
}

Status check_no_members(client::BlockingAdmin& admin, const std::string& group) {
  constexpr std::size_t most_named = 10;
  const Result<client::GroupInfo> info = admin.describe_group(group);
  if (!info) return info.error().code == ErrorCode::group_id_not_found ? Status{} : fail(info.error());
  if (info->members.empty()) return {};
  std::vector<std::string> names;
  for (const client::GroupMemberInfo& member :
       std::span{info->members}.first(std::min(most_named, info->members.size()))) {
    names.push_back(fmt::format("{} on {}", quote(member.id), printable(member.host)));
  }
  if (info->members.size() > most_named) names.emplace_back("...");
  return fail(ErrorCode::non_empty_group,
              fmt::format("group {} has {}: {}", quote(group), format_count(std::ssize(info->members), "member"),
                          fmt::join(names, ", ")),
              "stop its consumers first, or they would commit over the new offsets");
}

client::GroupPositions only_those(client::GroupPositions positions, std::span<const TopicPartition> partitions) {
  const std::set<TopicPartition> wanted{partitions.begin(), partitions.end()};
  if (!wanted.empty()) std::erase_if(positions, [&](const auto& entry) { return !wanted.contains(entry.first); });
  return positions;
}

Offset shifted_within_range(Offset from, std::int64_t by) {
  return from + std::min(by, std::numeric_limits<std::int64_t>::max() - raw(from));
}

}  // namespace

Result<std::vector<TopicPartition>> find_partitions(client::BlockingAdmin& admin, std::span<const std::string> words) {
  std::set<TopicPartition> all;
  for (const std::string& word : words) {
    const std::size_t colon = word.find(':');
    std::vector<PartitionId> wanted;
    if (colon != std::string::npos) {
      const auto items = split_list(std::string_view{word}.substr(colon + 1));
      for (const std::string_view item : items) {
        if (const auto id = parse_integer<std::int32_t>(item); id && *id >= 0) wanted.push_back(PartitionId{*id});
      }
      if (items.empty() || wanted.size() < items.size()) {
        return fail(ErrorCode::invalid_usage, fmt::format("--topic cannot be {}", quote(word)),
                    "give a topic, or a topic and partitions as in orders:0,3");
      }
    }
    const std::string name = word.substr(0, colon);
    const std::vector<client::TopicInfo> topics = KLOG_TRY(find_topics(admin, {&name, 1}));
    const std::vector<TopicPartition> partitions = KLOG_TRY(select_partitions(topics, wanted));
    all.insert(partitions.begin(), partitions.end());
  }
  return std::vector<TopicPartition>{all.begin(), all.end()};
}

std::string format_positions(const client::GroupPositions& positions) {
  std::string lines;
  for (const auto& [name, offset] : positions) lines += fmt::format("{},{},{}\n", name.topic, name.partition, offset);
  return lines;
}

Result<client::GroupPositions> read_positions(const std::string& path) {
  const std::string text = KLOG_TRY(read_text_file(path, max_positions_file));
  return parse_positions(text, path);
}

Result<std::vector<ResetMove>> plan_reset(client::BlockingAdmin& admin, const ResetOrder& order) {
  KLOG_TRY(check_no_members(admin, order.group));
  const client::GroupPositions committed = KLOG_TRY(admin.group_positions(order.group));
  const auto* listed = std::get_if<client::GroupPositions>(&order.target);
  const auto* bound = std::get_if<text::Bound>(&order.target);
  const auto* shift = std::get_if<Shift>(&order.target);

  std::vector<TopicPartition> partitions = order.partitions;
  if (listed != nullptr || partitions.empty()) {
    partitions.clear();
    for (const auto& [name, offset] : only_those(listed ? *listed : committed, order.partitions))
      partitions.push_back(name);
  }
  if (partitions.empty() && listed != nullptr)
    return fail(ErrorCode::invalid_usage, "the file has no offsets for what --topic names");
  if (partitions.empty()) {
    return fail(ErrorCode::group_id_not_found, fmt::format("group {} has no offsets", quote(order.group)),
                "check its name, or give it some with --topic");
  }

  const std::vector<Stretch> logs =
      KLOG_TRY(locate(admin, partitions, bound ? *bound : text::log_start, text::log_end));
  std::vector<ResetMove> moves;
  for (const auto& [name, start, end] : logs) {
    ResetMove& move = moves.emplace_back(ResetMove{.partition = name});
    if (const auto found = committed.find(name); found != committed.end()) move.from = found->second;
    if (shift != nullptr && !move.from) {
      return fail(ErrorCode::invalid_request,
                  fmt::format("group {} has no offset in {} to start from", quote(order.group), name),
                  "give it one with --to");
    }
    Offset wanted = start;
    if (listed != nullptr) wanted = listed->at(name);
    if (shift != nullptr) wanted = shifted_within_range(*move.from, shift->by);
    if (bound != nullptr && bound->kind == text::Bound::Kind::offset && *bound != text::log_start)
      wanted = Offset{bound->number};
    move.to = std::clamp(wanted, start, end);
    move.clamped = move.to != wanted;
  }
  return moves;
}

Result<client::GroupPositions> export_positions(client::BlockingAdmin& admin, const std::string& group,
                                                std::span<const TopicPartition> partitions) {
  client::GroupPositions positions = KLOG_TRY(admin.group_positions(group));
  if (positions.empty()) KLOG_TRY(admin.describe_group(group));
  return only_those(std::move(positions), partitions);
}

}  // namespace klog::tools
