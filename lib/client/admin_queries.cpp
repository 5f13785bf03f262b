#include <algorithm>
#include <set>

#include "client/admin_steps.h"
#include "client/errors.h"
#include "client/offset_lookup.h"
#include "client/topic_state.h"
#include "protocol/messages/describe_quorum.h"

namespace klog::client::steps {
namespace {

// A topic that does not exist is an answer here, though elsewhere it is a reason to try again.
void fail_or_retry(Operation& operation, const Error& error) {
  error.code == ErrorCode::unknown_topic_or_partition ? operation.fail(error) : operation.setback(error);
}

std::vector<QuorumInfo::Member> members_of(const std::vector<protocol::DescribeQuorumResponse::Replica>& replicas) {
  std::vector<QuorumInfo::Member> members;
  for (const auto& replica : replicas)
    members.push_back({replica.replica_id, if_set(replica.log_end_offset), if_set(replica.last_fetch_timestamp),
                       replica.replica_directory_id});
  std::ranges::sort(members, {}, &QuorumInfo::Member::id);
  return members;
}

}  // namespace

Result<TopicInfo> find_topic(const protocol::MetadataResponse& metadata, const std::string& name) {
  for (const auto& topic : metadata.topics) {
    if (topic.name != name) continue;
    if (topic.error != ErrorCode::none) return fail(refusal(topic.error, topic_subject(name)));
    return topic_info_of(topic);
  }
  return fail(unanswered(topic_subject(name)));
}

void describe_cluster(Operation& operation, const Finish<ClusterInfo>& finish) {
  operation.fetch_metadata(std::vector<std::string>{}, [finish](const Brokers::Answer& answer) {
    ClusterInfo info{.id = answer.metadata.cluster_id.value_or("")};
    for (const auto& broker : answer.metadata.brokers) {
      info.brokers.push_back({broker.node_id, {broker.host, static_cast<std::uint16_t>(broker.port)}, broker.rack});
    }
    std::ranges::sort(info.brokers, {}, &BrokerInfo::id);
    finish(std::move(info));
  });
}

void describe_quorum(Operation& operation, const Finish<QuorumInfo>& finish) {
  using protocol::DescribeQuorumRequest, protocol::DescribeQuorumResponse;
  constexpr std::string_view subject = "the metadata quorum";
  DescribeQuorumRequest request;
  request.topics.push_back({std::string{DescribeQuorumRequest::metadata_topic}, {{PartitionId{0}}}});
  operation.retry_if_silent();
  operation.ask(std::move(request), {}, [&operation, finish, subject](const DescribeQuorumResponse& response) {
    if (response.error != ErrorCode::none)
      return operation.setback(refusal(response.error, subject, response.error_message));
    if (response.topics.empty() || response.topics[0].partitions.empty()) return operation.retry(unanswered(subject));
    const auto& log = response.topics[0].partitions[0];
    if (log.error != ErrorCode::none) return operation.setback(refusal(log.error, subject, log.error_message));
    finish(QuorumInfo{if_set(log.leader_id), log.leader_epoch, log.high_watermark, members_of(log.current_voters),
                      members_of(log.observers)});
  });
}

void list_topics(Operation& operation, const Finish<std::vector<TopicInfo>>& finish) {
  operation.fetch_metadata(std::nullopt, [finish](const Brokers::Answer& answer) {
    std::vector<TopicInfo> topics;
    for (const auto& topic : answer.metadata.topics) topics.push_back(topic_info_of(topic));
    std::ranges::sort(topics, {}, &TopicInfo::name);
    finish(std::move(topics));
  });
}

void describe_topic(Operation& operation, const Finish<TopicInfo>& finish, const std::string& name) {
  operation.fetch_metadata(std::vector{name}, [&operation, finish, name](const Brokers::Answer& answer) {
    Result<TopicInfo> topic = find_topic(answer.metadata, name);
    topic ? finish(std::move(topic)) : fail_or_retry(operation, topic.error());
  });
}

void list_offsets(Operation& operation, const Finish<OffsetList>& finish, const std::vector<OffsetQuery>& queries) {
  std::set<std::string> names;
  for (const OffsetQuery& query : queries) names.insert(query.partition.topic);
  const auto on_metadata = [&operation, finish, names, queries](const Brokers::Answer& answer) {
    std::map<std::string, TopicInfo> topics;
    for (const std::string& name : names) {
      Result<TopicInfo> topic = find_topic(answer.metadata, name);
      if (!topic) return fail_or_retry(operation, topic.error());
      topics[name] = *std::move(topic);
    }
    for (const auto& [partition, place] : queries) {
      const std::size_t count = topics[partition.topic].partitions.size();
      if (static_cast<std::size_t>(raw(partition.partition)) >= count)
        return operation.fail(no_such_partition(partition, count));
    }
    ask_leaders(operation, topics, queries, finish);
  };
  operation.fetch_metadata(std::vector<std::string>{names.begin(), names.end()}, on_metadata);
}

void ask_leaders(Operation& operation, const std::map<std::string, TopicInfo>& topics,
                 const std::vector<OffsetQuery>& queries, std::function<void(OffsetList)> then) {
  struct Share {
    std::vector<OffsetLookup> lookups;
    std::vector<std::size_t> places;  // In `queries`.
  };
  // A request may name a partition only once, so its second query goes into its leader's second request.
  std::map<std::pair<NodeId, int>, Share> shares;
  std::map<TopicPartition, int> uses;
  for (std::size_t i = 0; i < queries.size(); ++i) {
    const TopicPartition& name = queries[i].partition;
    const PartitionInfo& partition = topics.at(name.topic).partitions[static_cast<std::size_t>(raw(name.partition))];
    if (!partition.leader || !operation.brokers().knows(*partition.leader)) {
      return operation.retry(refusal(ErrorCode::leader_not_available, partition_subject(name)));
    }
    Share& share = shares[{*partition.leader, uses[name]++}];
    share.lookups.push_back({queries[i], partition.leader_epoch});
    share.places.push_back(i);
  }
  if (shares.empty()) return then({});

  const auto offsets = std::make_shared<OffsetList>(queries.size());
  const auto pending = std::make_shared<std::size_t>(shares.size());
  operation.retry_if_silent();
  for (auto& [key, share] : shares) {
    Callback<FoundOffsets> on_answer = [&operation, offsets, pending, then, places = share.places](FoundOffsets found) {
      for (std::size_t i = 0; i < found.size(); ++i) {
        if (!found[i]) return operation.setback(found[i].error());
        (*offsets)[places[i]] = *found[i];
      }
      if (--*pending == 0) then(std::move(*offsets));
    };
    look_up_offsets(operation.brokers().channel(key.first, Brokers::Lane::records), operation.settings(),
                    std::move(share.lookups), operation.guard(std::move(on_answer)));
  }
}

}  // namespace klog::client::steps
