#include "broker/dispatch.h"

#include <algorithm>

#include "base/endian.h"
#include "base/strings.h"
#include "broker/broker.h"
#include "broker/handlers.h"
#include "broker/login.h"
#include "broker/sabotage.h"
#include "broker/screen.h"

namespace klog::broker {
namespace {

struct Incoming {
  const RequestHeader& header;
  const Bytes& frame;
  const std::shared_ptr<Caller>& caller;
};

struct Route {
  Api api;
  bool names_topics;
  void (*run)(Broker&, const Incoming&, net::Responder);
};

template <class Request>
constexpr Route route() {
  return {Request::api, NamesTopics<Request>, [](Broker& broker, const Incoming& incoming, net::Responder responder) {
            Result<Request> request = decode_request<Request>(incoming.header, incoming.frame);
            if (!request) return responder.close(request.error().message());
            if (incoming.caller->witness) incoming.caller->witness->notice(*request);
            Reply<typename Request::Response> reply{std::move(responder), incoming.caller, incoming.header};
            const Rights rights{broker, *incoming.caller};
            if (!rights.are_unlimited() && !passes(Screen<Request>{broker, rights, *request, reply})) return;
            if (broker.saboteur() != nullptr && broker.saboteur()->aims_at(incoming.header))
              return handle_sabotaged(broker, *std::move(request), std::move(reply));
            handle(broker, *std::move(request), std::move(reply));
          }};
}

constexpr Route routes[] = {
    route<ProduceRequest>(),
    route<FetchRequest>(),
    route<ListOffsetsRequest>(),
    route<MetadataRequest>(),
    route<FindCoordinatorRequest>(),
    route<OffsetCommitRequest>(),
    route<OffsetFetchRequest>(),
    route<JoinGroupRequest>(),
    route<HeartbeatRequest>(),
    route<LeaveGroupRequest>(),
    route<SyncGroupRequest>(),
    route<DescribeGroupsRequest>(),
    route<ListGroupsRequest>(),
    route<DeleteGroupsRequest>(),
    route<OffsetDeleteRequest>(),
    route<ConsumerGroupHeartbeatRequest>(),
    route<ConsumerGroupDescribeRequest>(),
    route<ApiVersionsRequest>(),
    route<CreateTopicsRequest>(),
    route<DeleteTopicsRequest>(),
    route<DeleteRecordsRequest>(),
    route<CompactPartitionsRequest>(),
    route<InitProducerIdRequest>(),
    route<AddPartitionsToTxnRequest>(),
    route<AddOffsetsToTxnRequest>(),
    route<EndTxnRequest>(),
    route<WriteTxnMarkersRequest>(),
    route<TxnOffsetCommitRequest>(),
    route<DescribeProducersRequest>(),
    route<DescribeTransactionsRequest>(),
    route<ListTransactionsRequest>(),
    route<OffsetForLeaderEpochRequest>(),
    route<DescribeConfigsRequest>(),
    route<AlterConfigsRequest>(),
    route<IncrementalAlterConfigsRequest>(),
    route<ListConfigResourcesRequest>(),
    route<CreatePartitionsRequest>(),
    route<ElectLeadersRequest>(),
    route<DescribeQuorumRequest>(),
    route<DescribeLogDirsRequest>(),
    route<DescribeTiersRequest>(),
    route<DescribeActivityRequest>(),
    route<DescribeClusterRequest>(),
    route<DescribeTopicPartitionsRequest>(),
    route<SaslHandshakeRequest>(),
    route<SaslAuthenticateRequest>(),
    route<DescribeAclsRequest>(),
    route<CreateAclsRequest>(),
    route<DeleteAclsRequest>(),
    route<DescribeUserScramCredentialsRequest>(),
    route<AlterUserScramCredentialsRequest>(),
    route<AlterPartitionReassignmentsRequest>(),
    route<ListPartitionReassignmentsRequest>(),
    route<UnregisterBrokerRequest>(),
    route<AddRaftVoterRequest>(),
    route<RemoveRaftVoterRequest>(),
};

bool is_for_strangers(const Api& api) {
  return api.key == ApiVersionsRequest::api.key || api.key == SaslHandshakeRequest::api.key ||
         api.key == SaslAuthenticateRequest::api.key;
}

class Dispatcher final : public net::Conversation {
 public:
  Dispatcher(Broker& broker, const config::ClientListener& listener, const Connection& connection)
      : broker_{broker},
        connection_{connection},
        caller_{std::make_shared<Caller>(Caller{.listener = listener.name,
                                                .arrived_at = connection.local_address().host,
                                                .host = connection.remote_address().host})} {
    if (EventSink* sink = broker.runtime().logger.event_sink())
      caller_->witness.emplace(*sink, broker.runtime().clock, broker.image());
    if (!listener.security.sasl_mechanisms.empty()) {
      caller_->login = std::make_shared<Login>(broker, listener.security.sasl_mechanisms);
    } else if (!listener.security.tls) {
      caller_->principal = security::anonymous_principal;
    }
  }
  // A login that is under way holds its reply, and that holds the caller.
  ~Dispatcher() override { caller_->login.reset(); }

  bool starts_with_stranger() const override { return caller_->principal.empty(); }
  bool starts_with_login() const override { return caller_->login != nullptr; }

  bool may_overlap(const Bytes& frame) const override {
    return frame.size() >= sizeof(std::int16_t) && load_big<std::int16_t>(frame.data()) == ProduceRequest::api.key;
  }

  void handle(Bytes frame, net::Responder responder) override {
    if (caller_->login && caller_->login->awaits_bare_token())
      return handle_bare_token(caller_, frame, std::move(responder));
    if (caller_->principal.empty() && !caller_->login) {  // That a frame has come shows that TLS is established.
      const Result<std::string> principal =
          broker_.gatekeeper().principal_of(caller_->listener, connection_.peer_subject());
      if (!principal) return responder.close(principal.error().message());
      caller_->principal = *principal;
      responder.admit();
    }
    const Result<RequestHeader> header = parse_request_header(frame);
    if (!header) return responder.close(header.error().message());
    const auto* found = std::ranges::find(routes, header->api_key, [](const Route& each) { return each.api.key; });
    if (found == std::end(routes)) {
      return responder.close(fmt::format("client {} sent a request with API key {}, which klog does not serve",
                                         quote(header->client_id), header->api_key));
    }
    if (caller_->login && !is_for_strangers(found->api)) {
      return responder.close(fmt::format("client {} sent {} before it had logged in with SASL",
                                         quote(header->client_id), found->api.name));
    }
    responder.time_in(broker_.traffic().requests[static_cast<std::size_t>(found - std::begin(routes))]);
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
  const Connection& connection_;
  std::shared_ptr<Caller> caller_;
};

}  // namespace

std::unique_ptr<net::Conversation> converse(Broker& broker, const std::string& listener, const Connection& connection) {
  const auto found = std::ranges::find(broker.config().listeners, listener, &config::ClientListener::name);
  return std::make_unique<Dispatcher>(broker, *found, connection);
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
