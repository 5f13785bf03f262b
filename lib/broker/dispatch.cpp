#include "broker/dispatch.h"

#include <algorithm>

#include "base/endian.h"
#include "base/strings.h"
#include "broker/access.h"
#include "broker/broker.h"
#include "broker/handlers.h"
#include "broker/sabotage.h"

namespace klog::broker {
namespace {

struct Incoming {
  const RequestHeader& header;
  const Bytes& frame;
  const std::shared_ptr<Caller>& caller;
};

struct Route {
  Api api;
  std::optional<Operation> needs;  // On the topics that the request names, or else on the cluster.
  bool names_topics;
  void (*run)(Broker&, const Incoming&, net::Responder);
};

template <class Request>
constexpr Route route(std::optional<Operation> needs) {
  return {Request::api, needs, NamesTopics<Request>,
          [](Broker& broker, const Incoming& incoming, net::Responder responder) {
            Result<Request> request = decode_request<Request>(incoming.header, incoming.frame);
            if (!request) return responder.close(request.error().message());
            Reply<typename Request::Response> reply{std::move(responder), incoming.caller, incoming.header};
            if (broker.saboteur() != nullptr && broker.saboteur()->aims_at(incoming.header))
              return handle_sabotaged(broker, *std::move(request), std::move(reply));
            handle(broker, *std::move(request), std::move(reply));
          }};
}

constexpr Route routes[] = {
    route<ProduceRequest>(Operation::write),
    route<FetchRequest>(Operation::read),
    route<ListOffsetsRequest>(Operation::describe),
    route<MetadataRequest>(Operation::describe),
    route<FindCoordinatorRequest>(Operation::describe),
    route<OffsetCommitRequest>(Operation::read),
    route<OffsetFetchRequest>(Operation::describe),
    route<JoinGroupRequest>(Operation::read),
    route<HeartbeatRequest>(Operation::read),
    route<LeaveGroupRequest>(Operation::read),
    route<SyncGroupRequest>(Operation::read),
    route<DescribeGroupsRequest>(Operation::describe),
    route<ListGroupsRequest>(Operation::describe),
    route<DeleteGroupsRequest>(Operation::remove),
    route<OffsetDeleteRequest>(Operation::remove),
    route<ConsumerGroupHeartbeatRequest>(Operation::read),
    route<ConsumerGroupDescribeRequest>(Operation::describe),
    route<ApiVersionsRequest>(std::nullopt),
    route<CreateTopicsRequest>(Operation::create),
    route<DeleteTopicsRequest>(Operation::remove),
    route<DeleteRecordsRequest>(Operation::remove),
    route<CompactPartitionsRequest>(Operation::alter),
    route<InitProducerIdRequest>(Operation::idempotent_write),
    route<AddPartitionsToTxnRequest>(Operation::write),
    route<AddOffsetsToTxnRequest>(Operation::write),
    route<EndTxnRequest>(Operation::write),
    route<WriteTxnMarkersRequest>(Operation::alter),
    route<TxnOffsetCommitRequest>(Operation::read),
    route<DescribeProducersRequest>(Operation::read),
    route<DescribeTransactionsRequest>(Operation::describe),
    route<ListTransactionsRequest>(Operation::describe),
    route<OffsetForLeaderEpochRequest>(Operation::describe),
    route<DescribeConfigsRequest>(Operation::describe_configs),
    route<AlterConfigsRequest>(Operation::alter_configs),
    route<IncrementalAlterConfigsRequest>(Operation::alter_configs),
    route<ListConfigResourcesRequest>(Operation::describe_configs),
    route<CreatePartitionsRequest>(Operation::alter),
    route<ElectLeadersRequest>(Operation::alter),
    route<DescribeQuorumRequest>(Operation::describe),
    route<DescribeLogDirsRequest>(Operation::describe),
    route<DescribeTiersRequest>(Operation::describe),
    route<DescribeClusterRequest>(Operation::describe),
    route<DescribeTopicPartitionsRequest>(Operation::describe),
};

class Dispatcher final : public net::Conversation {
 public:
  Dispatcher(Broker& broker, Caller caller) : broker_{broker}, caller_{std::make_shared<Caller>(std::move(caller))} {}

  bool may_overlap(const Bytes& frame) const override {
    return frame.size() >= sizeof(std::int16_t) && load_big<std::int16_t>(frame.data()) == ProduceRequest::api.key;
  }

  void handle(Bytes frame, net::Responder responder) override {
    const Result<RequestHeader> header = parse_request_header(frame);
    if (!header) return responder.close(header.error().message());
    const auto* found = std::ranges::find(routes, header->api_key, [](const Route& each) { return each.api.key; });
    if (found == std::end(routes)) {
      return responder.close(fmt::format("client {} sent a request with API key {}, which klog does not serve",
                                         quote(header->client_id), header->api_key));
    }
    // A client cannot know which versions of this one there are until it has asked.
    if (found->api.key == ApiVersionsRequest::api.key && !found->api.has(header->version)) {
      return responder.send(encode_api_versions_refusal(header->correlation_id));
    }
    broker_.runtime().logger.debug("{} v{} from {} on {}", found->api.name, header->version, caller_->principal,
                                   caller_->listener);
    if (caller_->client_id != header->client_id) caller_->client_id = header->client_id;
    found->run(broker_, {*header, frame, caller_}, std::move(responder));
  }

 private:
  Broker& broker_;
  std::shared_ptr<Caller> caller_;
};

}  // namespace

std::unique_ptr<net::Conversation> converse(Broker& broker, const std::string& listener, const Connection& connection) {
  return std::make_unique<Dispatcher>(broker, Caller{.listener = listener,
                                                     .principal = std::string{anonymous_principal},
                                                     .arrived_at = connection.local_address().host,
                                                     .host = connection.remote_address().host});
}

std::vector<Api> served_apis() {
  std::vector<Api> apis;
  for (const Route& each : routes) apis.push_back(each.api);
  return apis;
}

bool can_fail_by_topic(const Api& api) {
  return std::ranges::any_of(routes, [&](const Route& each) { return each.api.key == api.key && each.names_topics; });
}

}  // namespace klog::broker
