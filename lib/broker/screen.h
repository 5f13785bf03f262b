// Applies the ACLs to a request before its handler sees it, as Kafka does: what the client may not do gets an error and
// has no effect, and what it may not know is left out of the response.
// Every request in the handler table must have a rule here.
#pragma once

#include "base/strings.h"
#include "broker/broker.h"
#include "broker/rights.h"
#include "broker/spoil.h"

namespace klog::broker {

// Each of its steps says whether anything is left to handle. If not, it has replied.
template <class Request>
struct Screen {
  using Response = typename Request::Response;
  using Operation = Rights::Operation;
  using Resource = Rights::Resource;

  // All or nothing.
  bool whole(Operation operation, Resource resource, std::string_view name) {
    return rights.allow(operation, resource, name) || strike(request, aim(operation, resource, name), reply);
  }
  bool cluster(Operation operation) { return whole(operation, Resource::cluster, cluster_resource_name); }
  bool group(Operation operation) { return whole(operation, Resource::group, request.group_id); }
  bool transaction() { return whole(Operation::write, Resource::transactional_id, request.transactional_id); }

  bool topics(Operation operation) {
    const auto is_closed = [this, operation](std::string_view name, TopicId id) {
      if (rights.allow_on_topic(operation, name, id)) return false;
      const metadata::Topic* topic = id ? broker.image().topic(id) : nullptr;
      rights.refuse(operation, Resource::topic, topic != nullptr ? topic->name : name);
      return true;
    };
    const auto words = [this, operation] {
      return fmt::format("{} is not allowed to {} on it", printable(reply.caller().principal),
                         to_upper(security::word_for(operation)));
    };
    return strike(request,
                  {.error = ErrorCode::topic_authorization_failed,
                   .picks = is_closed,
                   .version = reply.version(),
                   .words_if_hit = words},
                  reply);
  }

  // For a request that lists names, and gets an answer for each.
  template <class Answer>
  bool each(Operation operation, Resource resource, std::vector<std::string>& names,
            std::vector<Answer> Response::* answers) {
    const auto is_closed = [&](const std::string& name) { return !rights.allow(operation, resource, name); };
    const auto closed = std::ranges::stable_partition(names, std::not_fn(is_closed));
    if (closed.empty()) return true;
    const std::vector<std::string> open{names.begin(), closed.begin()};
    names.erase(names.begin(), closed.begin());
    std::vector<Answer> refused = refusal_of(request, aim(operation, resource, names.front())).*answers;
    names = open;
    return add(answers, std::move(refused), !names.empty());
  }

  template <class Answer>
  bool settings(Operation operation, std::vector<Answer> Response::* answers) {
    std::vector<Answer> refused;
    std::erase_if(request.resources, [&](const auto& wanted) {
      const Resource resource = wanted.resource_type == ResourceType::topic   ? Resource::topic
                                : wanted.resource_type == ResourceType::group ? Resource::group
                                                                              : Resource::cluster;
      const std::string_view name = resource == Resource::cluster ? cluster_resource_name : wanted.resource_name;
      if (rights.allow(operation, resource, name)) return false;
      refused.push_back({.resource_type = wanted.resource_type, .resource_name = wanted.resource_name});
      aim(operation, resource, name).mark(refused.back());
      return true;
    });
    return refused.empty() || add(answers, std::move(refused), !request.resources.empty());
  }

  // `change(rights, response)` runs before the response is sent.
  bool amend(auto change) {
    reply.tamper([rights = rights, change = std::move(change)](Response& response) {
      change(rights, response);
      return true;
    });
    return true;
  }

  Aim aim(Operation operation, Resource resource, std::string_view name) const {
    return {.error = resource == Resource::topic     ? ErrorCode::topic_authorization_failed
                     : resource == Resource::group   ? ErrorCode::group_authorization_failed
                     : resource == Resource::cluster ? ErrorCode::cluster_authorization_failed
                                                     : ErrorCode::transactional_id_authorization_failed,
            .words = rights.refuse(operation, resource, name),
            .version = reply.version()};
  }

  template <class Answer>
  bool add(std::vector<Answer> Response::* answers, std::vector<Answer> refused, bool has_rest) {
    amend([answers, refused = std::move(refused)](const Rights&, Response& response) {
      (response.*answers).insert((response.*answers).end(), refused.begin(), refused.end());
    });
    if (!has_rest) reply.send({});
    return has_rest;
  }

  Broker& broker;
  Rights rights;
  Request& request;
  Reply<Response>& reply;
};

// Anybody may ask these.
inline bool passes(Screen<ApiVersionsRequest>) { return true; }
inline bool passes(Screen<SaslHandshakeRequest>) { return true; }
inline bool passes(Screen<SaslAuthenticateRequest>) { return true; }
inline bool passes(Screen<DescribeClusterRequest>) { return true; }
// The handlers of these leave out the topics that the client may not describe, since they may also create or page.
inline bool passes(Screen<MetadataRequest>) { return true; }
inline bool passes(Screen<DescribeTopicPartitionsRequest>) { return true; }

bool passes(Screen<AddOffsetsToTxnRequest> screen);
bool passes(Screen<AddPartitionsToTxnRequest> screen);
bool passes(Screen<AddRaftVoterRequest> screen);
bool passes(Screen<AlterConfigsRequest> screen);
bool passes(Screen<AlterPartitionReassignmentsRequest> screen);
bool passes(Screen<AlterUserScramCredentialsRequest> screen);
bool passes(Screen<CompactPartitionsRequest> screen);
bool passes(Screen<ConsumerGroupDescribeRequest> screen);
bool passes(Screen<ConsumerGroupHeartbeatRequest> screen);
bool passes(Screen<CreateAclsRequest> screen);
bool passes(Screen<CreatePartitionsRequest> screen);
bool passes(Screen<CreateTopicsRequest> screen);
bool passes(Screen<DeleteAclsRequest> screen);
bool passes(Screen<DeleteGroupsRequest> screen);
bool passes(Screen<DeleteRecordsRequest> screen);
bool passes(Screen<DeleteTopicsRequest> screen);
bool passes(Screen<DescribeAclsRequest> screen);
bool passes(Screen<DescribeActivityRequest> screen);
bool passes(Screen<DescribeConfigsRequest> screen);
bool passes(Screen<DescribeGroupsRequest> screen);
bool passes(Screen<DescribeLogDirsRequest> screen);
bool passes(Screen<DescribeProducersRequest> screen);
bool passes(Screen<DescribeQuorumRequest> screen);
bool passes(Screen<DescribeTiersRequest> screen);
bool passes(Screen<DescribeTransactionsRequest> screen);
bool passes(Screen<DescribeUserScramCredentialsRequest> screen);
bool passes(Screen<ElectLeadersRequest> screen);
bool passes(Screen<EndTxnRequest> screen);
bool passes(Screen<FetchRequest> screen);
bool passes(Screen<FindCoordinatorRequest> screen);
bool passes(Screen<HeartbeatRequest> screen);
bool passes(Screen<IncrementalAlterConfigsRequest> screen);
bool passes(Screen<InitProducerIdRequest> screen);
bool passes(Screen<JoinGroupRequest> screen);
bool passes(Screen<LeaveGroupRequest> screen);
bool passes(Screen<ListConfigResourcesRequest> screen);
bool passes(Screen<ListGroupsRequest> screen);
bool passes(Screen<ListOffsetsRequest> screen);
bool passes(Screen<ListPartitionReassignmentsRequest> screen);
bool passes(Screen<ListTransactionsRequest> screen);
bool passes(Screen<OffsetCommitRequest> screen);
bool passes(Screen<OffsetDeleteRequest> screen);
bool passes(Screen<OffsetFetchRequest> screen);
bool passes(Screen<OffsetForLeaderEpochRequest> screen);
bool passes(Screen<ProduceRequest> screen);
bool passes(Screen<RemoveRaftVoterRequest> screen);
bool passes(Screen<SyncGroupRequest> screen);
bool passes(Screen<TxnOffsetCommitRequest> screen);
bool passes(Screen<UnregisterBrokerRequest> screen);
bool passes(Screen<WriteTxnMarkersRequest> screen);

}  // namespace klog::broker
