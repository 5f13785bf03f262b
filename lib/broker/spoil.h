// For each request, how to answer with a chosen error in the place where its clients look for one. A dev cluster's
// faults and ACLs both do that.
#pragma once

#include "broker/handlers.h"

namespace klog::broker {

struct Aim {
  ErrorCode error{};
  std::string words;
  // Which topics get the error, by name or else by id. Without it, all of the request does.
  std::function<bool(std::string_view, TopicId)> picks;
  Version version = 0;
  RefusedBatches* refusals = nullptr;         // Optional.
  std::function<std::string()> words_if_hit;  // In place of `words`, so that a request which passes formats none.
  bool has_hit = false;                       // The request has a part that gets the error.

  // Whether that topic, which a request names in one way or the other, gets the error.
  bool hits(std::string_view name, TopicId id = {});
  // Gives a response, or a part of one, the error.
  void mark(auto& part) const {
    part.error = error;
    if constexpr (requires { part.error_message; }) part.error_message = words;
  }
};

template <class Response>
struct Spoiled {
  bool has_rest = false;      // What is left of the request is to be handled. Otherwise the response starts empty.
  Callback<Response&> amend;  // Puts the errors into the response.
};

// Requests that name topics. These take out of the request what must have no effect.
Spoiled<AddPartitionsToTxnResponse> spoil(AddPartitionsToTxnRequest& request, Aim& aim);
Spoiled<AlterConfigsResponse> spoil(AlterConfigsRequest& request, Aim& aim);
Spoiled<CompactPartitionsResponse> spoil(CompactPartitionsRequest& request, Aim& aim);
Spoiled<CreatePartitionsResponse> spoil(CreatePartitionsRequest& request, Aim& aim);
Spoiled<CreateTopicsResponse> spoil(CreateTopicsRequest& request, Aim& aim);
Spoiled<DeleteRecordsResponse> spoil(DeleteRecordsRequest& request, Aim& aim);
Spoiled<DeleteTopicsResponse> spoil(DeleteTopicsRequest& request, Aim& aim);
Spoiled<DescribeConfigsResponse> spoil(DescribeConfigsRequest& request, Aim& aim);
Spoiled<DescribeProducersResponse> spoil(DescribeProducersRequest& request, Aim& aim);
Spoiled<DescribeTopicPartitionsResponse> spoil(DescribeTopicPartitionsRequest& request, Aim& aim);
Spoiled<ElectLeadersResponse> spoil(ElectLeadersRequest& request, Aim& aim);
Spoiled<FetchResponse> spoil(FetchRequest& request, Aim& aim);
Spoiled<IncrementalAlterConfigsResponse> spoil(IncrementalAlterConfigsRequest& request, Aim& aim);
Spoiled<ListOffsetsResponse> spoil(ListOffsetsRequest& request, Aim& aim);
Spoiled<MetadataResponse> spoil(MetadataRequest& request, Aim& aim);
Spoiled<OffsetCommitResponse> spoil(OffsetCommitRequest& request, Aim& aim);
Spoiled<OffsetDeleteResponse> spoil(OffsetDeleteRequest& request, Aim& aim);
Spoiled<OffsetFetchResponse> spoil(OffsetFetchRequest& request, Aim& aim);
Spoiled<OffsetForLeaderEpochResponse> spoil(OffsetForLeaderEpochRequest& request, Aim& aim);
Spoiled<ProduceResponse> spoil(ProduceRequest& request, Aim& aim);
Spoiled<TxnOffsetCommitResponse> spoil(TxnOffsetCommitRequest& request, Aim& aim);

// The others are refused whole.
AlterPartitionReassignmentsResponse refusal_of(const AlterPartitionReassignmentsRequest& request, const Aim& aim);
AlterUserScramCredentialsResponse refusal_of(const AlterUserScramCredentialsRequest& request, const Aim& aim);
CreateAclsResponse refusal_of(const CreateAclsRequest& request, const Aim& aim);
DeleteAclsResponse refusal_of(const DeleteAclsRequest& request, const Aim& aim);
DescribeUserScramCredentialsResponse refusal_of(const DescribeUserScramCredentialsRequest& request, const Aim& aim);
InitProducerIdResponse refusal_of(const InitProducerIdRequest& request, const Aim& aim);
ConsumerGroupDescribeResponse refusal_of(const ConsumerGroupDescribeRequest& request, const Aim& aim);
DeleteGroupsResponse refusal_of(const DeleteGroupsRequest& request, const Aim& aim);
DescribeGroupsResponse refusal_of(const DescribeGroupsRequest& request, const Aim& aim);
DescribeLogDirsResponse refusal_of(const DescribeLogDirsRequest& request, const Aim& aim);
DescribeTransactionsResponse refusal_of(const DescribeTransactionsRequest& request, const Aim& aim);
FindCoordinatorResponse refusal_of(const FindCoordinatorRequest& request, const Aim& aim);
WriteTxnMarkersResponse refusal_of(const WriteTxnMarkersRequest& request, const Aim& aim);

template <class Request>
typename Request::Response refusal_of(const Request& /*request*/, const Aim& aim) {
  typename Request::Response response;
  aim.mark(response);
  return response;
}

template <class Request>
concept NamesTopics = requires(Request request, Aim aim) { spoil(request, aim); };

template <class Request>
bool awaits_response(const Request& request) {
  if constexpr (std::same_as<Request, ProduceRequest>) return request.acks != 0;
  return true;
}

// Sees to it that what the aim hits gets its error. Says whether anything is left to handle; if not, it has replied.
template <class Request, class Response = typename Request::Response>
bool strike(Request& request, Aim aim, Reply<Response>& reply) {
  if constexpr (NamesTopics<Request>) {
    Spoiled<Response> spoiled = spoil(request, aim);
    if (aim.picks && !aim.has_hit) return true;
    reply.tamper([amend = std::move(spoiled.amend), awaited = awaits_response(request)](Response& response) mutable {
      amend(response);
      return awaited;
    });
    if (!spoiled.has_rest) reply.send({});
    return spoiled.has_rest;
  } else {
    reply.send(refusal_of(request, aim));
    return false;
  }
}

}  // namespace klog::broker
