#include "client/fetcher.h"

#include <algorithm>

#include "client/errors.h"
#include "client/offset_lookup.h"
#include "protocol/messages/offset_for_leader_epoch.h"

namespace klog::client {
namespace {

using protocol::FetchRequest, protocol::FetchResponse;
using protocol::OffsetForLeaderEpochRequest, protocol::OffsetForLeaderEpochResponse;

constexpr protocol::Version first_fetch_with_zstd = 10;
constexpr protocol::Version last_fetch_by_name = 12;

}  // namespace

Fetcher::Fetcher(const Settings& settings, Cluster& cluster, Callback<> on_answer)
    : settings_{settings}, cluster_{cluster}, on_answer_{std::move(on_answer)} {}

void Fetcher::ask(NodeId leader, Cursor::Need need, Cursors cursors) {
  if (const auto running = fetches_.find(leader); need == Cursor::Need::records && running != fetches_.end()) {
    // The broker may hold that fetch for long, and these partitions are not in it. A new connection is quicker.
    Fetch& fetch = running->second;
    if (!std::exchange(fetch.interrupted, true)) fetch.channel->close("more partitions are to be fetched");
    return;
  }
  for (Cursor* cursor : cursors) cursor->begin(leader);
  switch (need) {
    case Cursor::Need::offset:
      return find_offsets(leader, std::move(cursors));
    case Cursor::Need::epoch_check:
      return check_epochs(leader, std::move(cursors));
    case Cursor::Need::records:
      return fetch(leader, std::move(cursors));
  }
}

void Fetcher::cancel() {
  requests_.cancel();
  for (const auto& [leader, fetch] : std::exchange(fetches_, {})) fetch.channel->close("the assignment has changed");
}

void Fetcher::setback(Cursor& cursor, const Error& error) {
  cursor.setback(error);
  cluster_.refresh();
}

void Fetcher::find_offsets(NodeId leader, Cursors cursors) {
  std::vector<OffsetLookup> lookups;
  for (const Cursor* cursor : cursors) lookups.push_back({cursor->offset_query(), cursor->leader_epoch()});
  look_up_offsets(cluster_.channel(leader, Brokers::Lane::questions), settings_, std::move(lookups),
                  requests_.guard([this, cursors = std::move(cursors)](const FoundOffsets& found) {
                    for (std::size_t i = 0; i < cursors.size(); ++i) {
                      found[i] ? cursors[i]->on_offset(**found[i]) : setback(*cursors[i], found[i].error());
                    }
                    on_answer_();
                  }));
}

void Fetcher::check_epochs(NodeId leader, Cursors cursors) {
  OffsetForLeaderEpochRequest request{.replica_id = none_of<NodeId>};
  for (const Cursor* cursor : cursors) {
    const auto& [topic, partition] = cursor->name();
    if (request.topics.empty() || request.topics.back().topic != topic) request.topics.push_back({topic});
    request.topics.back().partitions.push_back({partition, or_none(cursor->leader_epoch()), cursor->last_epoch()});
  }
  auto on_answer = [this, cursors = std::move(cursors)](const Result<OffsetForLeaderEpochResponse>& response) {
    std::map<TopicPartition, OffsetForLeaderEpochResponse::Partition> answers;
    if (response) {
      for (const auto& topic : response->topics) {
        for (const auto& partition : topic.partitions) answers[{topic.topic, partition.partition}] = partition;
      }
    }
    for (Cursor* cursor : cursors) {
      const auto answer = answers.find(cursor->name());
      if (answer == answers.end()) {
        setback(*cursor, response ? unanswered(partition_subject(cursor->name())) : response.error());
      } else if (answer->second.error != ErrorCode::none) {
        setback(*cursor, refusal(answer->second.error, partition_subject(cursor->name())));
      } else {
        cursor->on_epoch_end(if_set(answer->second.end_offset), if_set(answer->second.leader_epoch));
      }
    }
    on_answer_();
  };
  cluster_.channel(leader, Brokers::Lane::questions)
      .call(std::move(request), {}, requests_.guard(std::move(on_answer)));
}

FetchRequest Fetcher::fetch_request(const Cursors& cursors) const {
  using protocol::IsolationLevel;
  FetchRequest request{
      .max_wait_ms = wire_millis(settings_.fetch_max_wait),
      .min_bytes = wire_size(settings_.fetch_min_bytes),
      .max_bytes = wire_size(settings_.fetch_max_bytes),
      .isolation_level = settings_.read_committed ? IsolationLevel::read_committed : IsolationLevel::read_uncommitted};
  for (const Cursor* cursor : cursors) {
    const TopicInfo& topic = cursor->topic().info();
    if (request.topics.empty() || request.topics.back().topic != topic.name)
      request.topics.push_back({topic.name, topic.id});
    request.topics.back().partitions.push_back({.partition = cursor->name().partition,
                                                .current_leader_epoch = or_none(cursor->leader_epoch()),
                                                .fetch_offset = cursor->fetch_offset(),
                                                .partition_max_bytes = wire_size(settings_.partition_fetch_bytes)});
  }
  return request;
}

void Fetcher::fetch(NodeId leader, Cursors cursors) {
  // Only the first partition is sure to get a batch that is above the byte limits, so each takes its turn there.
  const auto first = static_cast<std::ptrdiff_t>(fetch_counts_[leader]++ % cursors.size());
  std::ranges::rotate(cursors, cursors.begin() + first);
  Terms terms{.min_version = min_fetch_version_, .wait = settings_.fetch_max_wait};
  std::vector<TopicId> topic_ids;
  for (const Cursor* cursor : cursors) {
    topic_ids.push_back(cursor->topic().info().id);
    if (!topic_ids.back()) terms.max_version = last_fetch_by_name;
  }
  FetchRequest request = fetch_request(cursors);
  auto on_answer = [this, leader, cursors = std::move(cursors), topic_ids](Result<FetchResponse> response) {
    const bool interrupted = fetches_.extract(leader).mapped().interrupted;
    if (response && response->error != ErrorCode::none) response = fail(refusal(response->error, "a fetch"));
    if (response) {
      hand_out(cursors, topic_ids, *response);
    } else {
      for (Cursor* cursor : cursors) interrupted ? cursor->on_cancelled() : setback(*cursor, response.error());
    }
    on_answer_();
  };
  Channel& channel = cluster_.channel(leader, Brokers::Lane::records);
  fetches_[leader] = {&channel};
  channel.call(std::move(request), terms, requests_.guard(std::move(on_answer)));
}

void Fetcher::hand_out(const Cursors& cursors, const std::vector<TopicId>& topic_ids, const FetchResponse& response) {
  // An answer names its topics or gives their ids, as its version has it.
  std::map<std::tuple<std::string_view, TopicId, PartitionId>, const FetchResponse::Partition*> answers;
  for (const auto& topic : response.responses) {
    for (const auto& partition : topic.partitions) {
      answers[{topic.topic, topic.topic_id, partition.partition_index}] = &partition;
    }
  }
  const bool may_have_been_too_old = min_fetch_version_ < first_fetch_with_zstd;
  for (std::size_t i = 0; i < cursors.size(); ++i) {
    Cursor& cursor = *cursors[i];
    const FetchResponse::Partition* answer = answers[{"", topic_ids[i], cursor.name().partition}];
    if (!answer) answer = answers[{cursor.name().topic, {}, cursor.name().partition}];
    if (!answer) {
      setback(cursor, unanswered(partition_subject(cursor.name())));
    } else if (answer->error == ErrorCode::unsupported_compression_type && may_have_been_too_old) {
      min_fetch_version_ = first_fetch_with_zstd;
      cursor.on_cancelled();
    } else {
      if (answer->error != ErrorCode::none) cluster_.refresh();
      cursor.on_records(*answer);
    }
  }
}

}  // namespace klog::client
