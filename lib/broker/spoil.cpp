#include "broker/spoil.h"

namespace klog::broker {
namespace {

// Messages call the same things by many names. These find them in any request's or response's entry.

auto& entry_name(auto& entry) {
  if constexpr (requires { entry.name; }) {
    return entry.name;
  } else {
    return entry.topic;
  }
}

auto& entry_partitions(auto& entry) {
  if constexpr (requires { entry.partitions; }) {
    return entry.partitions;
  } else if constexpr (requires { entry.partition_indexes; }) {
    return entry.partition_indexes;
  } else {
    return entry.partition_result;
  }
}

auto& entry_index(auto& partition) {
  if constexpr (requires { partition.partition_index; }) {
    return partition.partition_index;
  } else if constexpr (requires { partition.partition; }) {
    return partition.partition;
  } else if constexpr (requires { partition.partition_id; }) {
    return partition.partition_id;
  } else {
    return partition;
  }
}

bool hits_entry(Aim& aim, const auto& entry) {
  if constexpr (requires { entry.resource_type; }) {
    return (!aim.picks || entry.resource_type == ResourceType::topic) && aim.hits(entry.resource_name);
  } else if constexpr (requires { entry.topic_id; }) {
    return aim.hits(std::optional<std::string>{entry_name(entry)}.value_or(""), entry.topic_id);
  } else {
    return aim.hits(entry_name(entry));
  }
}

// The response's entry for one of the request's, with the error in each of its partitions, or else in itself.
template <class Answer>
Answer refused_entry(const auto& asked, const Aim& aim) {
  Answer answer;
  if constexpr (requires { asked.resource_type; }) {
    answer.resource_type = asked.resource_type;
    answer.resource_name = asked.resource_name;
  } else {
    entry_name(answer) = entry_name(asked);
  }
  if constexpr (requires { asked.topic_id; }) answer.topic_id = asked.topic_id;
  if constexpr (requires { answer.error; }) {
    aim.mark(answer);
  } else {
    for (const auto& partition : entry_partitions(asked)) {
      auto& result = entry_partitions(answer).emplace_back();
      entry_index(result) = entry_index(partition);
      aim.mark(result);
      if constexpr (requires { result.high_watermark; }) result.high_watermark = none_of<Offset>;
      if constexpr (requires { result.low_watermark; }) result.low_watermark = none_of<Offset>;
    }
  }
  return answer;
}

template <class Response, class Answer>
Spoiled<Response> with_answers(bool has_rest, std::vector<Answer> Response::* list, std::vector<Answer> answers) {
  return {has_rest, [list, answers = std::move(answers)](Response& response) {
            (response.*list).insert((response.*list).end(), answers.begin(), answers.end());
          }};
}

// Moves the entries that are hit from the request into the response's `list`.
template <class Response, class Answer>
Spoiled<Response> spoil_entries(auto& entries, Aim& aim, std::vector<Answer> Response::* list) {
  std::vector<Answer> answers;
  std::erase_if(entries, [&](const auto& entry) {
    const bool hit = hits_entry(aim, entry);
    if (hit) answers.push_back(refused_entry<Answer>(entry, aim));
    return hit;
  });
  return with_answers(!entries.empty(), list, std::move(answers));
}

template <class Response>
Spoiled<Response> spoil_whole(Aim& aim) {
  aim.has_hit = true;
  return {false, [aim](Response& response) { aim.mark(response); }};
}

// For a request that asks for all topics, and so must be handled before the error can go in.
template <class Response>
Spoiled<Response> spoil_listing(Aim& aim) {
  aim.has_hit = true;
  return {true, [aim](Response& response) mutable {
            for (auto& topic : response.topics) {
              if (!hits_entry(aim, topic)) continue;
              topic.error = aim.error;
              topic.partitions.clear();
            }
          }};
}

template <class Answer>
std::vector<Answer> refused_names(const std::vector<std::string>& names, std::string Answer::* name, const Aim& aim) {
  std::vector<Answer> answers;
  for (const std::string& each : names) {
    answers.emplace_back().*name = each;
    aim.mark(answers.back());
  }
  return answers;
}

}  // namespace

bool Aim::hits(std::string_view name, TopicId id) {
  const bool hit = !picks || picks(name, id);
  if (hit && words_if_hit) words = std::exchange(words_if_hit, nullptr)();
  has_hit = has_hit || hit;
  return hit;
}

// It adds all of its partitions or none.
Spoiled<AddPartitionsToTxnResponse> spoil(AddPartitionsToTxnRequest& request, Aim& aim) {
  const auto refuse = [&](const std::vector<AddPartitionsToTxnRequest::Topic>& topics) {
    std::vector<AddPartitionsToTxnResponse::Topic> answers;
    for (const AddPartitionsToTxnRequest::Topic& topic : topics) {
      const ErrorCode error = aim.hits(topic.name) ? aim.error : ErrorCode::operation_not_attempted;
      auto& results = answers.emplace_back(topic.name).results_by_partition;
      for (const PartitionId index : topic.partitions) results.push_back({index, error});
    }
    return answers;
  };
  AddPartitionsToTxnResponse refusal{.results_by_topic_v3_and_below = refuse(request.v3_and_below_topics)};
  for (const AddPartitionsToTxnRequest::Transaction& each : request.transactions)
    refusal.results_by_transaction.push_back({each.transactional_id, refuse(each.topics)});
  return {false, [refusal](AddPartitionsToTxnResponse& response) { response = refusal; }};
}

Spoiled<AlterConfigsResponse> spoil(AlterConfigsRequest& request, Aim& aim) {
  return spoil_entries(request.resources, aim, &AlterConfigsResponse::responses);
}

Spoiled<CompactPartitionsResponse> spoil(CompactPartitionsRequest& request, Aim& aim) {
  aim.hits(request.topic);
  std::vector<CompactPartitionsResponse::Partition> answers;
  for (const PartitionId index : request.partitions) aim.mark(answers.emplace_back(index));
  return with_answers(false, &CompactPartitionsResponse::partitions, std::move(answers));
}

Spoiled<CreatePartitionsResponse> spoil(CreatePartitionsRequest& request, Aim& aim) {
  return spoil_entries(request.topics, aim, &CreatePartitionsResponse::results);
}

Spoiled<CreateTopicsResponse> spoil(CreateTopicsRequest& request, Aim& aim) {
  return spoil_entries(request.topics, aim, &CreateTopicsResponse::topics);
}

Spoiled<DeleteRecordsResponse> spoil(DeleteRecordsRequest& request, Aim& aim) {
  return spoil_entries(request.topics, aim, &DeleteRecordsResponse::topics);
}

Spoiled<DeleteTopicsResponse> spoil(DeleteTopicsRequest& request, Aim& aim) {
  if (request.topic_names.empty()) return spoil_entries(request.topics, aim, &DeleteTopicsResponse::responses);
  std::vector<DeleteTopicsResponse::Topic> answers;
  std::erase_if(request.topic_names, [&](const std::string& name) {
    const bool hit = aim.hits(name);
    if (hit) aim.mark(answers.emplace_back(name));
    return hit;
  });
  return with_answers(!request.topic_names.empty(), &DeleteTopicsResponse::responses, std::move(answers));
}

Spoiled<DescribeConfigsResponse> spoil(DescribeConfigsRequest& request, Aim& aim) {
  return spoil_entries(request.resources, aim, &DescribeConfigsResponse::results);
}

Spoiled<DescribeProducersResponse> spoil(DescribeProducersRequest& request, Aim& aim) {
  return spoil_entries(request.topics, aim, &DescribeProducersResponse::topics);
}

// With its topics taken out, it would ask for all.
Spoiled<DescribeTopicPartitionsResponse> spoil(DescribeTopicPartitionsRequest& request, Aim& aim) {
  auto spoiled = spoil_listing<DescribeTopicPartitionsResponse>(aim);
  if (!request.topics.empty())
    aim.has_hit = std::ranges::any_of(request.topics, [&](const auto& topic) { return aim.hits(topic.name); });
  return spoiled;
}

Spoiled<ElectLeadersResponse> spoil(ElectLeadersRequest& request, Aim& aim) {
  if (request.topic_partitions) {
    auto spoiled = spoil_entries(*request.topic_partitions, aim, &ElectLeadersResponse::replica_election_results);
    if (aim.error != ErrorCode::cluster_authorization_failed) return spoiled;
    return {false, [aim, each = std::move(spoiled.amend)](ElectLeadersResponse& response) mutable {
              each(response);
              aim.mark(response);
            }};
  }
  return aim.picks ? Spoiled<ElectLeadersResponse>{} : spoil_whole<ElectLeadersResponse>(aim);
}

Spoiled<FetchResponse> spoil(FetchRequest& request, Aim& aim) {
  const bool of_session =
      aim.error == ErrorCode::fetch_session_id_not_found || aim.error == ErrorCode::invalid_fetch_session_epoch;
  if (of_session && !aim.picks) return spoil_whole<FetchResponse>(aim);
  auto spoiled = spoil_entries(request.topics, aim, &FetchResponse::responses);
  if (aim.has_hit) request.max_wait_ms = 0;  // An error never waits.
  return spoiled;
}

Spoiled<IncrementalAlterConfigsResponse> spoil(IncrementalAlterConfigsRequest& request, Aim& aim) {
  return spoil_entries(request.resources, aim, &IncrementalAlterConfigsResponse::responses);
}

Spoiled<ListOffsetsResponse> spoil(ListOffsetsRequest& request, Aim& aim) {
  return spoil_entries(request.topics, aim, &ListOffsetsResponse::topics);
}

// The brokers are listed in any case.
Spoiled<MetadataResponse> spoil(MetadataRequest& request, Aim& aim) {
  constexpr Version first_with_error = 13;
  if (aim.error == ErrorCode::rebootstrap_required && !aim.picks && aim.version >= first_with_error)
    return spoil_whole<MetadataResponse>(aim);
  if (!request.topics || aim.version == 0) return spoil_listing<MetadataResponse>(aim);
  return {true, spoil_entries(*request.topics, aim, &MetadataResponse::topics).amend};
}

Spoiled<OffsetCommitResponse> spoil(OffsetCommitRequest& request, Aim& aim) {
  return spoil_entries(request.topics, aim, &OffsetCommitResponse::topics);
}

Spoiled<OffsetDeleteResponse> spoil(OffsetDeleteRequest& request, Aim& aim) {
  if (!aim.picks) return spoil_whole<OffsetDeleteResponse>(aim);
  return spoil_entries(request.topics, aim, &OffsetDeleteResponse::topics);
}

// Clients look for most errors at the group, and for those that concern a topic at its partitions.
Spoiled<OffsetFetchResponse> spoil(OffsetFetchRequest& request, Aim& aim) {
  constexpr Version first_with_error = 2;
  const bool of_partitions =
      aim.picks || aim.version < first_with_error || aim.error == ErrorCode::unstable_offset_commit ||
      aim.error == ErrorCode::unknown_topic_or_partition || aim.error == ErrorCode::unknown_topic_id ||
      aim.error == ErrorCode::topic_authorization_failed;
  if (!of_partitions) {
    aim.has_hit = true;
    OffsetFetchResponse refusal{.error = aim.error};
    for (const auto& group : request.groups) refusal.groups.push_back({.group_id = group.group_id, .error = aim.error});
    return {false, [refusal](OffsetFetchResponse& response) { response = refusal; }};
  }

  const auto look_at = [&](const std::optional<std::vector<OffsetFetchRequest::Topic>>& topics) {
    if (!topics) aim.has_hit = true;
    for (const auto& topic : topics.value_or(std::vector<OffsetFetchRequest::Topic>{})) hits_entry(aim, topic);
  };
  if (request.groups.empty()) look_at(request.topics);
  for (const OffsetFetchRequest::Group& group : request.groups) look_at(group.topics);
  return {true, [aim](OffsetFetchResponse& response) mutable {
            const auto refuse = [&](std::vector<OffsetFetchResponse::Topic>& topics) {
              for (OffsetFetchResponse::Topic& topic : topics) {
                if (!hits_entry(aim, topic)) continue;
                for (OffsetFetchResponse::Partition& partition : topic.partitions) {
                  partition = {.partition_index = partition.partition_index,
                               .committed_offset = none_of<Offset>,
                               .metadata = "",
                               .error = aim.error};
                }
              }
            };
            refuse(response.topics);
            for (OffsetFetchResponse::Group& group : response.groups) refuse(group.topics);
          }};
}

Spoiled<OffsetForLeaderEpochResponse> spoil(OffsetForLeaderEpochRequest& request, Aim& aim) {
  return spoil_entries(request.topics, aim, &OffsetForLeaderEpochResponse::topics);
}

Spoiled<ProduceResponse> spoil(ProduceRequest& request, Aim& aim) {
  std::vector<ProduceResponse::Topic> answers;
  std::erase_if(request.topic_data, [&](const ProduceRequest::Topic& topic) {
    if (!hits_entry(aim, topic)) return false;
    auto& results = answers.emplace_back(topic.name, topic.topic_id).partition_responses;
    for (const ProduceRequest::Partition& data : topic.partition_data) {
      results.push_back({.index = data.index, .base_offset = none_of<Offset>});
      aim.mark(results.back());
      // As with any refusal, the batches behind this one must not overtake its retry.
      const Bytes records = data.records.flatten().value();
      if (aim.refusals == nullptr || aim.refusals->is_full() || !is_retriable(aim.error) ||
          records.size() < record::header_size) {
        continue;
      }
      const record::BatchView batch{records.data()};
      if (batch.has_producer())
        aim.refusals->remember({batch.producer_id(), data.index, topic.topic_id, topic.name}, batch);
    }
    return true;
  });
  return with_answers(!request.topic_data.empty(), &ProduceResponse::responses, std::move(answers));
}

Spoiled<TxnOffsetCommitResponse> spoil(TxnOffsetCommitRequest& request, Aim& aim) {
  return spoil_entries(request.topics, aim, &TxnOffsetCommitResponse::topics);
}

AlterPartitionReassignmentsResponse refusal_of(const AlterPartitionReassignmentsRequest& request, const Aim& aim) {
  AlterPartitionReassignmentsResponse response;
  aim.mark(response);
  for (const auto& topic : request.topics)
    response.responses.push_back(refused_entry<AlterPartitionReassignmentsResponse::Topic>(topic, aim));
  return response;
}

AlterUserScramCredentialsResponse refusal_of(const AlterUserScramCredentialsRequest& request, const Aim& aim) {
  std::set<std::string> users;
  for (const auto& each : request.deletions) users.insert(each.name);
  for (const auto& each : request.upsertions) users.insert(each.name);
  return {.results =
              refused_names({users.begin(), users.end()}, &AlterUserScramCredentialsResponse::Outcome::user, aim)};
}

CreateAclsResponse refusal_of(const CreateAclsRequest& request, const Aim& aim) {
  return {.results = {request.creations.size(), {aim.error, aim.words}}};
}

DeleteAclsResponse refusal_of(const DeleteAclsRequest& request, const Aim& aim) {
  return {.filter_results = {request.filters.size(), {aim.error, aim.words}}};
}

DescribeUserScramCredentialsResponse refusal_of(const DescribeUserScramCredentialsRequest& request, const Aim& aim) {
  DescribeUserScramCredentialsResponse response;
  aim.mark(response);
  for (const auto& user : request.users.value_or(std::vector<DescribeUserScramCredentialsRequest::User>{}))
    aim.mark(response.results.emplace_back(user.name));
  return response;
}

InitProducerIdResponse refusal_of(const InitProducerIdRequest& /*request*/, const Aim& aim) {
  return {.error = aim.error, .producer_epoch = none_of<ProducerEpoch>};
}

ConsumerGroupDescribeResponse refusal_of(const ConsumerGroupDescribeRequest& request, const Aim& aim) {
  return {.groups = refused_names(request.group_ids, &ConsumerGroupDescribeResponse::Group::group_id, aim)};
}

DeleteGroupsResponse refusal_of(const DeleteGroupsRequest& request, const Aim& aim) {
  return {.results = refused_names(request.groups_names, &DeleteGroupsResponse::Outcome::group_id, aim)};
}

DescribeGroupsResponse refusal_of(const DescribeGroupsRequest& request, const Aim& aim) {
  return {.groups = refused_names(request.groups, &DescribeGroupsResponse::Group::group_id, aim)};
}

// Old versions have an error only for each directory.
DescribeLogDirsResponse refusal_of(const DescribeLogDirsRequest& /*request*/, const Aim& aim) {
  constexpr Version first_with_error = 3;
  if (aim.version >= first_with_error || aim.error == ErrorCode::cluster_authorization_failed)
    return {.error = aim.error};
  return {.results = {{.error = aim.error}}};
}

DescribeTransactionsResponse refusal_of(const DescribeTransactionsRequest& request, const Aim& aim) {
  return {.transaction_states = refused_names(request.transactional_ids,
                                              &DescribeTransactionsResponse::Transaction::transactional_id, aim)};
}

FindCoordinatorResponse refusal_of(const FindCoordinatorRequest& request, const Aim& aim) {
  const auto refuse = [&](auto& part) {
    aim.mark(part);
    part.node_id = none_of<NodeId>;
    part.port = -1;
  };
  FindCoordinatorResponse response;
  refuse(response);
  for (const std::string& key : request.coordinator_keys) refuse(response.coordinators.emplace_back(key));
  return response;
}

WriteTxnMarkersResponse refusal_of(const WriteTxnMarkersRequest& request, const Aim& aim) {
  WriteTxnMarkersResponse response;
  for (const WriteTxnMarkersRequest::Marker& marker : request.markers) {
    auto& topics = response.markers.emplace_back(marker.producer_id).topics;
    for (const WriteTxnMarkersRequest::Topic& topic : marker.topics)
      topics.push_back(refused_entry<WriteTxnMarkersResponse::Topic>(topic, aim));
  }
  return response;
}

}  // namespace klog::broker
