// From what a user asks to read to the partitions and offsets that a consumer is assigned.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "client/blocking.h"
#include "text/offset_range.h"

namespace klog::tools {

// The topics of those names, each once. A missing one is an error that names the nearest that exists.
Result<std::vector<client::TopicInfo>> find_topics(client::BlockingAdmin& admin, std::span<const std::string> names);
// Says whether a whole name matches one of the expressions.
Result<std::function<bool(std::string_view)>> topic_matcher(std::span<const std::string> expressions);
// The topics, other than internal ones, whose whole name matches one of the expressions. None is an error.
Result<std::vector<client::TopicInfo>> match_topics(client::BlockingAdmin& admin,
                                                    std::span<const std::string> expressions);

// Those partitions of every topic, which must have them; all if `wanted` is empty.
Result<std::vector<TopicPartition>> select_partitions(std::span<const client::TopicInfo> topics,
                                                      std::span<const PartitionId> wanted);

// Offsets [start, end) of a partition.
struct Stretch {
  TopicPartition partition;
  Offset start{};
  Offset end{};
};

// Where the bounds fall in each partition as it is now, clamped to its log.
Result<std::vector<Stretch>> locate(client::BlockingAdmin& admin, std::span<const TopicPartition> partitions,
                                    text::Bound start, text::Bound end);

// For a reader of committed records that stops at the ends of `logs`: a sentence, if an open transaction hides more.
std::optional<std::string> tell_of_open_transaction(client::LoopThread& thread, const client::Settings& settings,
                                                    std::span<const Stretch> logs);

}  // namespace klog::tools
