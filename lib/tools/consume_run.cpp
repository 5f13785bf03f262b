#include "tools/consume_run.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/strings.h"
#include "tools/group_read.h"
#include "tools/read_plan.h"

namespace klog::tools {
namespace {

std::vector<client::Assignment> assignments_for(std::span<const Stretch> stretches) {
  std::vector<client::Assignment> assignments;
  for (const Stretch& stretch : stretches) {
    if (stretch.start < stretch.end) assignments.push_back({stretch.partition, stretch.start, stretch.end});
  }
  return assignments;
}

// Keeps the newest records of a job with a tail, as they are to be printed.
class Newest final : public Outlet {
 public:
  using Lines = std::map<std::tuple<Timestamp, Offset, TopicPartition>, std::string>;

  explicit Newest(ConsumeJob& job) : job_{job} {}

  Status take(const client::Fetched& fetched, const text::Origin& origin) override {
    for (const record::Record& record : fetched.records) {
      if (!job_.filter.passes(record)) continue;
      job_.printer.append(lines_[{record.timestamp, record.offset, fetched.partition}], origin, record);
      if (lines_.size() > job_.tail) lines_.erase(lines_.begin());
    }
    return {};
  }
  bool full() const override { return false; }
  const Lines& lines() const { return lines_; }

 private:
  ConsumeJob& job_;
  Lines lines_;
};

class ConsumeRun {
 public:
  ConsumeRun(client::LoopThread& thread, const client::Settings& settings, ConsumeJob job)
      : thread_{thread},
        settings_{settings},
        job_{std::move(job)},
        admin_{thread, settings},
        consumer_{thread, settings} {}

  Status run() {
    const std::vector<client::TopicInfo> topics =
        KLOG_TRY(job_.topics_are_patterns ? match_topics(admin_, job_.topics) : find_topics(admin_, job_.topics));
    partitions_ = KLOG_TRY(select_partitions(topics, job_.partitions));
    for (const client::TopicInfo& topic : topics) {
      note_origins(topic);
      if (job_.only_keys_partition) narrow_to_key(topic);
    }
    if (job_.tail) return print_tail();
    if (job_.group == GroupUse::join) return join_group();
    std::vector<client::Assignment> assignments = KLOG_TRY(job_.group == GroupUse::none ? plan() : plan_from_group());
    const std::unique_ptr<Outlet> outlet = make_outlet(thread_, job_, {});
    const Status ended = read(std::move(assignments), *outlet);
    return gravest(outlet->finish(), ended);
  }

 private:
  // Another partitioner, or the topic's growth, may have put the key elsewhere too, so this is never done silently.
  void narrow_to_key(const client::TopicInfo& topic) {
    if (topic.partitions.size() < 2) return;
    const auto home = client::partition_of(settings_.partitioning, job_.filter.key, topic.partitions.size());
    if (!home) return;
    std::erase_if(partitions_,
                  [&](const TopicPartition& other) { return other.topic == topic.name && other.partition != *home; });
    job_.inform(fmt::format("reading only partition {} of {}, where {} puts key {}; --all-partitions reads all {}",
                            *home, quote(topic.name),
                            settings_.partitioning == client::Partitioning::crc32 ? "crc32" : "murmur2",
                            quote(*job_.filter.key), topic.partitions.size()));
  }

  // A group may be given partitions that were not there at the start.
  const text::Origin& origin_of(const TopicPartition& partition) {
    if (!origins_.contains(partition)) {
      if (const auto topic = admin_.describe_topic(partition.topic)) note_origins(*topic);
    }
    return origins_.try_emplace(partition, text::Origin{partition}).first->second;
  }

  void note_origins(const client::TopicInfo& topic) {
    const bool append_time = job_.printer.shows_timestamp_type() && takes_append_time(topic.name);
    for (const client::PartitionInfo& partition : topic.partitions) {
      const TopicPartition name{topic.name, partition.id};
      origins_[name] = {name, partition.leader, append_time};
    }
  }

  // One may be allowed to read a topic but not its settings, so a failure means Kafka's default.
  bool takes_append_time(const std::string& topic) {
    const auto configs = admin_.describe_settings(topic);
    return configs && std::ranges::any_of(*configs, [](const client::SettingInfo& entry) {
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
    if (job_.range.end == text::log_end) {
      if (const auto words = tell_of_open_transaction(thread_, settings_, stretches)) job_.warn(*words);
    }
    if (job_.range.end) return assignments_for(stretches);
    for (const Stretch& stretch : stretches) assignments.push_back({stretch.partition, stretch.start});
    return assignments;
  }

  Result<std::vector<Stretch>> locate_range() {
    return locate(admin_, partitions_, job_.range.start, job_.range.end.value_or(text::log_end));
  }

  Result<std::vector<client::Assignment>> plan_from_group() {
    client::BlockingGroupConsumer onlooker{thread_, settings_};
    const client::Positions committed = KLOG_TRY(onlooker.committed({partitions_.begin(), partitions_.end()}));
    if (committed.empty()) job_.warn(fmt::format("group {} has no offsets here", quote(settings_.group_id)));
    const std::vector<Stretch> stretches = KLOG_TRY(locate_range());
    std::vector<client::Assignment> assignments;
    for (const auto& [partition, start, end] : stretches) {
      client::Assignment assignment{partition, start, job_.range.end ? std::optional{end} : std::nullopt};
      if (const auto found = committed.find(partition); found != committed.end()) {
        assignment.start = found->second;
      } else if (settings_.offset_reset == client::OffsetReset::latest) {
        assignment.start = client::Latest{};
      } else if (settings_.offset_reset == client::OffsetReset::fail) {
        return fail(ErrorCode::offset_out_of_range,
                    fmt::format("group {} has no offset for {}", quote(settings_.group_id), partition),
                    "add -o start or -o end");
      }
      assignments.push_back(std::move(assignment));
    }
    return assignments;
  }

  Status join_group() {
    client::Subscription subscription;
    if (job_.topics_are_patterns) {
      subscription.matches = KLOG_TRY(topic_matcher(job_.topics));
    } else {
      subscription.topics = {job_.topics.begin(), job_.topics.end()};
    }
    if (job_.range.end) {
      const std::vector<Stretch> stretches = KLOG_TRY(locate_range());
      subscription.ends.emplace();
      for (const Stretch& stretch : stretches) subscription.ends->emplace(stretch.partition, stretch.end);
    }
    return read_in_group(thread_, settings_, job_, std::move(subscription),
                         std::bind_front(&ConsumeRun::origin_of, this));
  }

  Status read(std::vector<client::Assignment> assignments, Outlet& outlet) {
    if (assignments.empty()) return {};
    if (job_.meter) job_.meter->expect(assignments);
    consumer_.assign(std::move(assignments));
    while (!outlet.full()) {
      const bool busy = KLOG_TRY(outlet.busy());
      const auto fetched = KLOG_TRY(consumer_.poll(busy ? busy_poll_limit : job_.idle_timeout));
      if (fetched) {
        KLOG_TRY(outlet.take(*fetched, origin_of(fetched->partition)));
        if (job_.meter) job_.meter->passed(*fetched);
      } else if (!busy || consumer_.finished()) {
        for (const Error& obstacle : consumer_.obstacles())
          job_.warn(fmt::format("records may be missing: {}", obstacle));
        break;
      }
    }
    return {};
  }

  // The newest records are mostly the last of each partition, but timestamps need not rise with offsets, and markers,
  // compaction or the filter may leave too few. So a second pass reads whatever earlier records could still count.
  Status print_tail() {
    Newest newest{job_};
    std::vector<Stretch> earlier = KLOG_TRY(locate_range());
    std::vector<Stretch> last = earlier;
    for (std::size_t i = 0; i < last.size(); ++i) {
      earlier[i].end = last[i].start = std::max(last[i].start, last[i].end - static_cast<std::int64_t>(*job_.tail));
    }
    KLOG_TRY(read(assignments_for(last), newest));

    if (newest.lines().size() == job_.tail) {
      const std::int64_t oldest = raw(std::get<Timestamp>(newest.lines().begin()->first));
      const text::Bound newer{text::Bound::Kind::time, std::clamp<std::int64_t>(oldest, -1, INT64_MAX - 1) + 1};
      const std::vector<Stretch> contenders = KLOG_TRY(locate(admin_, partitions_, newer, text::log_end));
      for (std::size_t i = 0; i < earlier.size(); ++i)
        earlier[i].start = std::max(earlier[i].start, contenders[i].start);
    }
    KLOG_TRY(read(assignments_for(earlier), newest));

    std::string output;
    for (const auto& [age, line] : newest.lines()) output += line;
    return job_.write(output);
  }

  client::LoopThread& thread_;
  const client::Settings& settings_;
  ConsumeJob job_;
  client::BlockingAdmin admin_;
  client::BlockingConsumer consumer_;
  std::vector<TopicPartition> partitions_;
  std::map<TopicPartition, text::Origin> origins_;
};

}  // namespace

Status run_consume(client::LoopThread& thread, const client::Settings& settings, ConsumeJob job) {
  return ConsumeRun{thread, settings, std::move(job)}.run();
}

}  // namespace klog::tools
