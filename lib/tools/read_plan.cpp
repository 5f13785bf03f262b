#include "tools/read_plan.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "base/strings.h"
#include "tools/record_filter.h"

namespace klog::tools {
namespace {

using Offsets = std::vector<std::optional<Offset>>;

Error with_nearest_topic(client::BlockingAdmin& admin, std::string_view name, Error error) {
  if (error.code != ErrorCode::unknown_topic_or_partition) return error;
  const std::vector<client::TopicInfo> topics = admin.list_topics().value_or(std::vector<client::TopicInfo>{});
  std::vector<std::string_view> names;
  for (const client::TopicInfo& topic : topics) names.push_back(topic.name);
  const auto meant = nearest(name, names);
  error.fix = meant ? fmt::format("did you mean {}?", quote(*meant)) : "'klog topics list' shows those that do";
  error.cause = fmt::format("topic {} does not exist", quote(name));
  return error;
}

Result<Offsets> offsets_at(client::BlockingAdmin& admin, std::span<const TopicPartition> partitions,
                           decltype(client::OffsetQuery::place) place) {
  std::vector<client::OffsetQuery> queries;
  for (const TopicPartition& partition : partitions) queries.push_back({partition, place});
  return admin.list_offsets(std::move(queries));
}

// Where `bound` falls in each of the partitions, whose whole logs are `logs`.
Result<std::vector<Offset>> locate_bound(client::BlockingAdmin& admin, std::span<const TopicPartition> partitions,
                                         std::span<const Stretch> logs, text::Bound bound) {
  using enum text::Bound::Kind;
  Offsets found(logs.size(), Offset{bound.number});
  if (bound.kind == time) found = KLOG_TRY(offsets_at(admin, partitions, Timestamp{bound.number}));
  std::vector<Offset> offsets;
  for (std::size_t i = 0; i < logs.size(); ++i) {
    const Offset wanted = bound.kind == before_end ? logs[i].end - bound.number : found[i].value_or(logs[i].end);
    offsets.push_back(std::clamp(wanted, logs[i].start, logs[i].end));
  }
  return offsets;
}

}  // namespace

Result<std::vector<client::TopicInfo>> find_topics(client::BlockingAdmin& admin, std::span<const std::string> names) {
  std::vector<client::TopicInfo> topics;
  for (const std::string& name : names) {
    if (std::ranges::count(topics, name, &client::TopicInfo::name) > 0) continue;
    Result<client::TopicInfo> topic = admin.describe_topic(name);
    if (!topic) return fail(with_nearest_topic(admin, name, topic.error()));
    topics.push_back(*std::move(topic));
  }
  return topics;
}

Result<std::function<bool(std::string_view)>> topic_matcher(std::span<const std::string> expressions) {
  std::vector<Pattern> patterns;
  for (const std::string& expression : expressions) {
    Pattern pattern = KLOG_TRY(Pattern::compile(expression));
    patterns.push_back(std::move(pattern));
  }
  return [patterns = std::move(patterns)](std::string_view name) {
    return std::ranges::any_of(patterns, [&](const Pattern& pattern) { return pattern.matches_all_of(name); });
  };
}

Result<std::vector<client::TopicInfo>> match_topics(client::BlockingAdmin& admin,
                                                    std::span<const std::string> expressions) {
  const auto matches = KLOG_TRY(topic_matcher(expressions));
  std::vector<client::TopicInfo> topics = KLOG_TRY(admin.list_topics());
  std::erase_if(topics, [&](const client::TopicInfo& topic) { return topic.internal || !matches(topic.name); });
  if (!topics.empty()) return topics;
  return fail(ErrorCode::unknown_topic_or_partition,
              fmt::format("no topic matches '{}'", fmt::join(expressions, "' or '")),
              "an expression must match a whole name, as 'orders.*' does");
}

Result<std::vector<TopicPartition>> select_partitions(std::span<const client::TopicInfo> topics,
                                                      std::span<const PartitionId> wanted) {
  std::vector<TopicPartition> partitions;
  for (const client::TopicInfo& topic : topics) {
    for (const PartitionId id : wanted) {
      if (std::cmp_less(raw(id), topic.partitions.size())) continue;
      return fail(ErrorCode::unknown_topic_or_partition,
                  fmt::format("topic {} has no partition {}", quote(topic.name), id),
                  fmt::format("its last is {}", std::ssize(topic.partitions) - 1));
    }
    for (const client::PartitionInfo& partition : topic.partitions) {
      if (wanted.empty() || std::ranges::count(wanted, partition.id) > 0)
        partitions.push_back({topic.name, partition.id});
    }
  }
  return partitions;
}

Result<std::vector<Stretch>> locate(client::BlockingAdmin& admin, std::span<const TopicPartition> partitions,
                                    text::Bound start, text::Bound end) {
  const Offsets firsts = KLOG_TRY(offsets_at(admin, partitions, client::Earliest{}));
  const Offsets lasts = KLOG_TRY(offsets_at(admin, partitions, client::Latest{}));
  std::vector<Stretch> stretches;
  for (std::size_t i = 0; i < partitions.size(); ++i) {
    const Offset first = firsts[i].value_or(Offset{0});
    stretches.push_back({partitions[i], first, std::max(first, lasts[i].value_or(first))});
  }
  const std::vector<Offset> starts = KLOG_TRY(locate_bound(admin, partitions, stretches, start));
  const std::vector<Offset> ends = KLOG_TRY(locate_bound(admin, partitions, stretches, end));
  for (std::size_t i = 0; i < stretches.size(); ++i) {
    stretches[i].start = starts[i];
    stretches[i].end = std::max(starts[i], ends[i]);
  }
  return stretches;
}

// The high watermark may have moved since, so the last stable offset is looked up again after it.
std::optional<std::string> tell_of_open_transaction(client::LoopThread& thread, const client::Settings& settings,
                                                    std::span<const Stretch> logs) {
  if (!settings.read_committed) return std::nullopt;
  std::vector<TopicPartition> partitions;
  for (const Stretch& log : logs) partitions.push_back(log.partition);
  const auto ends_of = [&](bool committed) {
    client::Settings changed = settings;
    changed.read_committed = committed;
    client::BlockingAdmin admin{thread, changed};
    return offsets_at(admin, partitions, client::Latest{}).value_or(Offsets{});
  };
  const Offsets ends = ends_of(false);
  if (std::ranges::equal(ends, logs, {}, {}, &Stretch::end)) return std::nullopt;
  const Offsets stable = ends_of(true);
  for (std::size_t i = 0; i < std::min(ends.size(), stable.size()); ++i) {
    if (stable[i] != logs[i].end || ends[i] <= stable[i]) continue;
    return fmt::format("an open transaction holds back {} from offset {} on; see `klog txns list --open`",
                       partitions[i], logs[i].end);
  }
  return std::nullopt;
}

}  // namespace klog::tools
