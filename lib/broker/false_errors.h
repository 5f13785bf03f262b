// For each request, how to answer with a chosen error in the place where its clients look for one.
#pragma once

#include "broker/handlers.h"

namespace klog::broker {

struct Aim {
  ErrorCode error{};
  std::optional<std::string> topic;  // Without one, all of the request.
  TopicId topic_id;                  // Of `topic`, if that exists.
  Version version = 0;
  Refusals* refusals = nullptr;  // Optional.
  bool has_hit = false;          // The request has a part that gets the error.

  // Whether that topic, which a request names in one way or the other, gets the error.
  bool hits(std::string_view name, TopicId id = {});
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
ConsumerGroupDescribeResponse refusal_of(const ConsumerGroupDescribeRequest& request, const Aim& aim);
DeleteGroupsResponse refusal_of(const DeleteGroupsRequest& request, const Aim& aim);
DescribeGroupsResponse refusal_of(const DescribeGroupsRequest& request, const Aim& aim);
DescribeLogDirsResponse refusal_of(const DescribeLogDirsRequest& request, const Aim& aim);
DescribeTransactionsResponse refusal_of(const DescribeTransactionsRequest& request, const Aim& aim);
FindCoordinatorResponse refusal_of(const FindCoordinatorRequest& request, const Aim& aim);
WriteTxnMarkersResponse refusal_of(const WriteTxnMarkersRequest& request, const Aim& aim);

// Gives a response, or a part of one, the error.
void mark_false_error(auto& part, ErrorCode error) {
  part.error = error;
  if constexpr (requires { part.error_message; })
    part.error_message = "'klog dev-cluster fail' asked for this error; 'klog dev-cluster heal' ends that";
}

template <class Request>
typename Request::Response refusal_of(const Request& /*request*/, const Aim& aim) {
  typename Request::Response response;
  mark_false_error(response, aim.error);
  return response;
}

}  // namespace klog::broker
