// Moving a group's positions: `klog groups reset`.
#pragma once

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "tools/read_plan.h"

namespace klog::tools {

// The partitions that words such as "orders" and "orders:0,3" name, in order and each once. They must exist.
Result<std::vector<TopicPartition>> find_partitions(client::BlockingAdmin& admin, std::span<const std::string> words);

// Kafka's CSV: a line `topic,partition,offset` for each.
std::string format_positions(const client::GroupPositions& positions);
// The path "-" is standard input.
Result<client::GroupPositions> read_positions(const std::string& path);

struct Shift {
  std::int64_t by = 0;
};

struct ResetOrder {
  std::string group;
  std::vector<TopicPartition> partitions;  // If empty: those that the target lists, or else those with a commit.
  std::variant<text::Bound, Shift, client::GroupPositions> target;
};

struct ResetMove {
  TopicPartition partition;
  std::optional<Offset> from;
  Offset to{};           // Within the log.
  bool clamped = false;  // The order named an offset outside it.
};

// Changes nothing. A group with members is `non_empty_group`, in words that name them.
Result<std::vector<ResetMove>> plan_reset(client::BlockingAdmin& admin, const ResetOrder& order);

// The group's commits for those partitions, or all if none is named. A missing group is an error.
Result<client::GroupPositions> export_positions(client::BlockingAdmin& admin, const std::string& group,
                                                std::span<const TopicPartition> partitions);

}  // namespace klog::tools
