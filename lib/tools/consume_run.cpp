#include "tools/consume_run.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "tools/read_plan.h"

namespace klog::tools {
namespace {

constexpr std::size_t output_block_size = std::size_t{64} << 10;  // What a pipe holds.

std::vector<client::Assignment> assignments_for(std::span<const Stretch> stretches) {
  std::vector<client::Assignment> assignments;
  for (const Stretch& stretch : stretches) {
    if (stretch.start < stretch.end) assignments.push_back({stretch.partition, stretch.start, stretch.end});
  }
  return assignments;
}

class ConsumeRun {
 public:
  ConsumeRun(client::LoopThread& thread, const client::Settings& settings, ConsumeJob job)
      : job_{std::move(job)}, admin_{thread, settings}, consumer_{thread, settings} {}

  Status run() {
    const std::vector<client::TopicInfo> topics =
        KLOG_TRY(job_.topics_are_patterns ? match_topics(admin_, job_.topics) : find_topics(admin_, job_.topics));
    partitions_ = KLOG_TRY(select_partitions(topics, job_.partitions));
    for (const client::TopicInfo& topic : topics) note_origins(topic);
    if (job_.tail) return print_tail();
    std::vector<client::Assignment> assignments = KLOG_TRY(plan());
    return read(std::move(assignments), [this](const client::Fetched& fetched) { return print(fetched); });
  }

 private:
  void note_origins(const client::TopicInfo& topic) {
    const bool append_time = job_.printer.shows_timestamp_type() && takes_append_time(topic.name);
    for (const client::PartitionInfo& partition : topic.partitions) {
      const TopicPartition name{topic.name, partition.id};
      origins_[name] = {name, partition.leader, append_time};
    }
  }

  // One may be allowed to read a topic but not its settings, so a failure means Kafka's default.
  bool takes_append_time(const std::string& topic) {
    const auto configs = admin_.describe_configs(topic);
    return configs && std::ranges::any_of(*configs, [](const client::ConfigEntry& entry) {
             return entry.name == "message.timestamp.type" && entry.value == "LogAppendTime";
           });
  }

  Result<std::vector<client::Assignment>> plan() {
    std::vector<client::Assignment> assignments;
    if (job_.range == text::OffsetRange{}) {  // No offset to look up, so an offline partition holds up no other.
      for (const TopicPartition& partition : partitions_) assignments.push_back({partition, client::Earliest{}});
      return assignments;
    }
    const std::vector<Stretch> stretches = KLOG_TRY(locate_range());
    if (job_.range.end) return assignments_for(stretches);
    for (const Stretch& stretch : stretches) assignments.push_back({stretch.partition, stretch.start});
    return assignments;
  }

  Result<std::vector<Stretch>> locate_range() {
    return locate(admin_, partitions_, job_.range.start, job_.range.end.value_or(text::log_end));
  }

  Status read(std::vector<client::Assignment> assignments, const std::function<Status(const client::Fetched&)>& take) {
    if (assignments.empty()) return {};
    consumer_.assign(std::move(assignments));
    while (job_.count != printed_) {
      const std::optional<client::Fetched> fetched = KLOG_TRY(consumer_.poll(job_.idle_timeout));
      if (!fetched) break;
      KLOG_TRY(take(*fetched));
    }
    if (job_.count == printed_) return {};
    for (const Error& obstacle : consumer_.obstacles()) job_.warn(fmt::format("records may be missing: {}", obstacle));
    return {};
  }

  Status print(const client::Fetched& fetched) {
    const text::Origin& origin = origins_.at(fetched.partition);
    for (const record::Record& record : fetched.records) {
      if (!job_.filter.passes(record)) continue;
      job_.printer.append(output_, origin, record);
      if (++printed_ == job_.count) break;
      if (output_.size() >= output_block_size) KLOG_TRY(flush());
    }
    return flush();
  }

  Status flush() {
    Status written = job_.write(output_);
    output_.clear();
    return written;
  }

  // The newest records are mostly the last of each partition, but timestamps need not rise with offsets, and markers,
  // compaction or the filter may leave too few. So a second pass reads whatever earlier records could still count.
  Status print_tail() {
    const auto keep = [this](const client::Fetched& fetched) { return keep_newest(fetched); };
    std::vector<Stretch> earlier = KLOG_TRY(locate_range());
    std::vector<Stretch> last = earlier;
    for (std::size_t i = 0; i < last.size(); ++i) {
      earlier[i].end = last[i].start = std::max(last[i].start, last[i].end - static_cast<std::int64_t>(*job_.tail));
    }
    KLOG_TRY(read(assignments_for(last), keep));

    if (newest_.size() == job_.tail) {
      const std::int64_t oldest = raw(std::get<Timestamp>(newest_.begin()->first));
      const text::Bound newer{text::Bound::Kind::time, std::clamp<std::int64_t>(oldest, -1, INT64_MAX - 1) + 1};
      const std::vector<Stretch> contenders = KLOG_TRY(locate(admin_, partitions_, newer, text::log_end));
      for (std::size_t i = 0; i < earlier.size(); ++i)
        earlier[i].start = std::max(earlier[i].start, contenders[i].start);
    }
    KLOG_TRY(read(assignments_for(earlier), keep));

    for (const auto& [age, line] : newest_) output_ += line;
    return flush();
  }

  Status keep_newest(const client::Fetched& fetched) {
    const text::Origin& origin = origins_.at(fetched.partition);
    for (const record::Record& record : fetched.records) {
      if (!job_.filter.passes(record)) continue;
      job_.printer.append(newest_[{record.timestamp, record.offset, fetched.partition}], origin, record);
      if (newest_.size() > job_.tail) newest_.erase(newest_.begin());
    }
    return {};
  }

  ConsumeJob job_;
  client::BlockingAdmin admin_;
  client::BlockingConsumer consumer_;
  std::vector<TopicPartition> partitions_;
  std::map<TopicPartition, text::Origin> origins_;
  std::string output_;
  std::int64_t printed_ = 0;
  std::map<std::tuple<Timestamp, Offset, TopicPartition>, std::string> newest_;
};

}  // namespace

Status run_consume(client::LoopThread& thread, const client::Settings& settings, ConsumeJob job) {
  return ConsumeRun{thread, settings, std::move(job)}.run();
}

}  // namespace klog::tools
