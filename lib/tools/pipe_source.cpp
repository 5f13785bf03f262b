#include "tools/pipe_source.h"

#include "base/strings.h"
#include "base/units.h"
#include "client/blocking_group_consumer.h"
#include "tools/read_plan.h"

namespace klog::tools {
namespace {

constexpr std::size_t max_input_batch_bytes = 16 << 20;
// How long a batch waits for records that are known to exist.
constexpr Duration backlog_patience = 20ms;

}  // namespace

PipeSource::PipeSource(client::LoopThread& thread, const client::Settings& settings, std::string topic,
                       bool stop_at_end)
    : thread_{thread},
      settings_{settings},
      topic_{std::move(topic)},
      stop_at_end_{stop_at_end},
      admin_{thread, settings},
      consumer_{thread, settings} {}

Status PipeSource::check() {
  const std::vector<client::TopicInfo> found = KLOG_TRY(find_topics(admin_, {&topic_, 1}));
  topic_id_ = found.front().id;
  const Result<client::GroupInfo> group = admin_.describe_group(settings_.group_id);
  if (!group) return group.error().code == ErrorCode::group_id_not_found ? Status{} : fail(group.error());
  if (group->members.empty()) return {};
  return fail(ErrorCode::non_empty_group,
              fmt::format("group {} has {}, whose offsets the pipe would move", quote(settings_.group_id),
                          format_count(std::ssize(group->members), "member")),
              "give the pipe a group of its own");
}

Status PipeSource::start() { return add_new_partitions(); }

Status PipeSource::check_same_topic(client::BlockingAdmin& admin) const {
  const client::TopicInfo topic = KLOG_TRY(admin.describe_topic(topic_));
  if (topic.id == topic_id_) return {};
  return fail(ErrorCode::unknown_topic_id, fmt::format("topic {} was deleted and created again", quote(topic_)),
              "run the pipe again to read the new one");
}

Status PipeSource::add_new_partitions() {
  next_look_ = client::Deadline{stop_at_end_ ? forever : settings_.metadata_max_age};
  const client::TopicInfo topic = KLOG_TRY(admin_.describe_topic(topic_));
  std::vector<TopicPartition> added;
  for (const client::PartitionInfo& partition : topic.partitions) {
    if (!places_.contains({topic_, partition.id})) added.push_back({topic_, partition.id});
  }
  if (added.empty()) return {};

  client::BlockingGroupConsumer onlooker{thread_, settings_};
  const client::Positions committed = KLOG_TRY(onlooker.committed({added.begin(), added.end()}));
  const std::vector<Stretch> logs = KLOG_TRY(locate(admin_, added, text::log_start, text::log_end));
  if (const auto words = stop_at_end_ ? tell_of_open_transaction(thread_, settings_, logs) : std::nullopt)
    settings_.on_warning(*words);
  // All that is in a partition which came later was written after the pipe began.
  const client::OffsetReset reset = places_.empty() ? settings_.offset_reset : client::OffsetReset::earliest;
  for (const auto& [partition, start, end] : logs) {
    client::Assignment place{partition, client::Earliest{}, stop_at_end_ ? std::optional{end} : std::nullopt, true};
    if (const auto found = committed.find(partition); found != committed.end()) {
      place.start = positions_[partition] = found->second;
      place.tell_start = false;
    } else if (reset == client::OffsetReset::latest) {
      place.start = client::Latest{};
    } else if (reset == client::OffsetReset::fail) {
      return fail(ErrorCode::offset_out_of_range,
                  fmt::format("group {} has no offset for {}", quote(settings_.group_id), partition),
                  "give it one with `klog groups reset`, or set auto.offset.reset");
    }
    places_[partition] = std::move(place);
  }
  std::vector<client::Assignment> assignments;
  for (const auto& [partition, place] : places_) assignments.push_back(place);
  consumer_.assign(std::move(assignments));
  return {};
}

Result<std::optional<InputBatch>> PipeSource::next() {
  if (next_look_.left() == Duration{}) KLOG_TRY(add_new_partitions());
  InputBatch batch;
  for (std::size_t bytes = 0; batch.records < settings_.max_poll_records && bytes < max_input_batch_bytes;) {
    if (!rest_) {
      const Duration limit = batch.next.empty() ? next_look_.left() : behind_.empty() ? Duration{} : backlog_patience;
      rest_ = KLOG_TRY(consumer_.poll(limit));
      if (!rest_ && batch.next.empty() && consumer_.finished()) return std::nullopt;
      if (!rest_) break;
      client::Assignment& place = places_.at(rest_->partition);
      place.start = rest_->next;
      place.tell_start = false;
      behind_.erase(rest_->partition);
      if (rest_->next < place.end.value_or(rest_->log_end)) behind_.insert(rest_->partition);
    }
    take_rest(batch, bytes);
  }
  return batch;
}

void PipeSource::take_rest(InputBatch& batch, std::size_t& bytes) {
  client::Fetched part = *std::exchange(rest_, std::nullopt);
  if (const std::size_t room = settings_.max_poll_records - batch.records; part.records.size() > room) {
    rest_ = part;
    rest_->records.erase(rest_->records.begin(), rest_->records.begin() + static_cast<std::ptrdiff_t>(room));
    part.records.resize(room);
    part.next = rest_->records.front().offset;
  }
  for (const record::Record& record : part.records) {
    bytes += record.key.value_or("").size() + record.value.value_or("").size();
    for (const auto& [key, value] : record.headers) bytes += key.size() + value.value_or("").size();
  }
  batch.records += part.records.size();
  batch.next[part.partition] = positions_[part.partition] = part.next;
  batch.parts.push_back(std::move(part));
}

}  // namespace klog::tools
