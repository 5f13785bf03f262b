#include <algorithm>

#include "base/strings.h"
#include "client/admin_steps.h"
#include "client/consumer_protocol.h"
#include "client/errors.h"
#include "protocol/messages/consumer_group_describe.h"
#include "protocol/messages/delete_groups.h"
#include "protocol/messages/describe_groups.h"
#include "protocol/messages/find_coordinator.h"
#include "protocol/messages/list_groups.h"
#include "protocol/messages/offset_commit.h"
#include "protocol/messages/offset_delete.h"
#include "protocol/messages/offset_fetch.h"

namespace klog::client::steps {
namespace {

Error group_refusal(ErrorCode code, const std::string& group) {
  const std::string subject = "group " + quote(group);
  switch (code) {
    case ErrorCode::group_id_not_found:
      return {code, subject + " does not exist", "see `klog groups list`"};
    case ErrorCode::non_empty_group:
    case ErrorCode::unknown_member_id:
    case ErrorCode::rebalance_in_progress:
      return {ErrorCode::non_empty_group, subject + " has members",
              "stop them first; `klog groups describe` shows them"};
    case ErrorCode::group_subscribed_to_topic:
      return {code, subject + " has members that subscribe to the topic", "stop them first"};
    case ErrorCode::coordinator_not_available:
      return {code, subject + " has no coordinator", "start the brokers that hold __consumer_offsets"};
    default:
      return refusal(code, subject);
  }
}

// Whether all is well. If not, the operation retries or fails.
bool group_accepts(Operation& operation, ErrorCode code, const std::string& group) {
  if (code != ErrorCode::none) operation.setback(group_refusal(code, group));
  return code == ErrorCode::none;
}

// For each partition of an answer.
bool group_accepts_all(Operation& operation, const auto& topics, const std::string& group) {
  for (const auto& topic : topics) {
    for (const auto& partition : topic.partitions) {
      if (partition.error == ErrorCode::unknown_topic_or_partition) {
        operation.fail(refusal(partition.error, partition_subject({topic.name, partition.partition_index})));
        return false;
      }
      if (!group_accepts(operation, partition.error, group)) return false;
    }
  }
  return true;
}

void at_coordinator(Operation& operation, const std::string& group, std::function<void(NodeId)> then) {
  const bool fits = group.size() <= max_wire_name;
  operation.ask(protocol::FindCoordinatorRequest{.key = fits ? group : ""}, {.max_version = 3},
                [&operation, group, fits, then = std::move(then)](const protocol::FindCoordinatorResponse& found) {
                  if (!group_accepts(operation, fits ? found.error : ErrorCode::invalid_group_id, group)) return;
                  if (operation.brokers().knows(found.node_id)) return then(found.node_id);
                  operation.retry(group_refusal(ErrorCode::coordinator_not_available, group));
                });
}

template <class Request>
void ask_coordinator_of(Operation& operation, const std::string& group, Request request, Terms terms,
                        std::function<void(const typename Request::Response&)> then) {
  at_coordinator(operation, group, [=, &operation](NodeId node) { ask_node(operation, node, request, terms, then); });
}

GroupInfo group_info_of(const protocol::DescribeGroupsResponse::Group& group, NodeId coordinator) {
  GroupInfo info{{group.group_id, group.group_state, "classic", group.protocol_type, coordinator}, group.protocol_data};
  for (const auto& member : group.members) {
    info.members.push_back({member.member_id, member.group_instance_id, member.client_id, member.client_host});
    if (group.protocol_type != consumer_protocol_type) continue;
    // The bytes are some client's, and a bad one must not hide the rest of its group.
    if (auto share = decode_assignment(member.member_assignment))
      info.members.back().assignment = std::move(share->partitions);
  }
  std::ranges::sort(info.members, {}, &GroupMemberInfo::id);
  return info;
}

GroupInfo group_info_of(const protocol::ConsumerGroupDescribeResponse::Group& group, NodeId coordinator) {
  GroupInfo info{{group.group_id, group.group_state, "consumer", std::string{consumer_protocol_type}, coordinator},
                 group.assignor_name};
  for (const auto& member : group.members) {
    info.members.push_back({member.member_id, member.instance_id, member.client_id, member.client_host});
    for (const auto& topic : member.assignment.topic_partitions) {
      for (const PartitionId index : topic.partitions) info.members.back().assignment.insert({topic.topic_name, index});
    }
  }
  std::ranges::sort(info.members, {}, &GroupMemberInfo::id);
  return info;
}

void describe_consumer_group(Operation& operation, const Finish<GroupInfo>& finish, const std::string& group,
                             NodeId node) {
  using Answer = Result<protocol::ConsumerGroupDescribeResponse>;
  Callback<Answer> on_answer = [=, &operation](const Answer& answer) {
    if (!answer && answer.error().code != ErrorCode::unsupported_version) return operation.setback(answer.error());
    if (answer && answer->groups.empty()) return operation.retry(unanswered("group " + quote(group)));
    // A broker without KIP-848 has no such groups.
    const bool served = answer && answer->groups[0].error != ErrorCode::unsupported_version;
    if (group_accepts(operation, served ? answer->groups[0].error : ErrorCode::group_id_not_found, group)) {
      finish(group_info_of(answer->groups[0], node));
    }
  };
  operation.brokers()
      .channel(node, Brokers::Lane::questions)
      .call(protocol::ConsumerGroupDescribeRequest{.group_ids = {group}}, {}, operation.guard(std::move(on_answer)));
}

}  // namespace

void list_groups(Operation& operation, const Finish<std::vector<GroupListing>>& finish) {
  operation.fetch_metadata(std::vector<std::string>{}, [=, &operation](const Brokers::Answer& live) {
    // By name, since a group that is moving may be listed twice.
    const auto groups = std::make_shared<std::map<std::string, GroupListing>>();
    const auto pending = std::make_shared<std::size_t>(live.metadata.brokers.size());
    operation.retry_if_silent();
    for (const auto& broker : live.metadata.brokers) {
      const NodeId node = broker.node_id;
      ask_node(operation, node, protocol::ListGroupsRequest{}, {},
               [=, &operation](const protocol::ListGroupsResponse& response) {
                 if (response.error != ErrorCode::none)
                   return operation.setback(refusal(response.error, fmt::format("broker {}", node)));
                 for (const auto& [name, protocol_type, state, type] : response.groups) {
                   (*groups)[name] = {name, state, type.empty() ? "classic" : to_lower(type), protocol_type, node};
                 }
                 if (--*pending > 0) return;
                 std::vector<GroupListing> all;
                 for (auto& [name, listing] : *groups) all.push_back(std::move(listing));
                 finish(std::move(all));
               });
    }
  });
}

void describe_group(Operation& operation, const Finish<GroupInfo>& finish, const std::string& group) {
  at_coordinator(operation, group, [=, &operation](NodeId node) {
    operation.retry_if_silent();
    ask_node(operation, node, protocol::DescribeGroupsRequest{.groups = {group}}, {},
             [=, &operation](const protocol::DescribeGroupsResponse& response) {
               if (response.groups.empty()) return operation.retry(unanswered("group " + quote(group)));
               const auto& found = response.groups[0];
               // Before version 6, a group that is missing or not classic is called dead.
               if (found.error == ErrorCode::group_id_not_found ||
                   (found.error == ErrorCode::none && found.group_state == "Dead")) {
                 return describe_consumer_group(operation, finish, group, node);
               }
               if (group_accepts(operation, found.error, group)) finish(group_info_of(found, node));
             });
  });
}

void group_positions(Operation& operation, const Finish<GroupPositions>& finish, const std::string& group) {
  operation.retry_if_silent();
  ask_coordinator_of(
      operation, group, protocol::OffsetFetchRequest{.group_id = group}, {.min_version = 2, .max_version = 7},
      [=, &operation](const protocol::OffsetFetchResponse& response) {
        if (response.error == ErrorCode::group_id_not_found) return finish(GroupPositions{});
        if (!group_accepts(operation, response.error, group) || !group_accepts_all(operation, response.topics, group))
          return;
        GroupPositions positions;
        for (const auto& topic : response.topics) {
          for (const auto& partition : topic.partitions) {
            if (if_set(partition.committed_offset))
              positions[{topic.name, partition.partition_index}] = partition.committed_offset;
          }
        }
        finish(std::move(positions));
      });
}

void set_group_positions(Operation& operation, const Finish<void>& finish, const std::string& group,
                         const GroupPositions& positions) {
  protocol::OffsetCommitRequest request{.group_id = group};
  for (const auto& [name, offset] : positions)
    topic_entry(request.topics, name.topic).partitions.push_back({name.partition, offset});
  ask_coordinator_of(operation, group, std::move(request), {.max_version = 9},
                     [=, &operation](const protocol::OffsetCommitResponse& response) {
                       if (group_accepts_all(operation, response.topics, group)) finish({});
                     });
}

void delete_group_positions(Operation& operation, const Finish<void>& finish, const std::string& group,
                            const std::vector<TopicPartition>& partitions) {
  protocol::OffsetDeleteRequest request{.group_id = group};
  for (const TopicPartition& name : std::set<TopicPartition>{partitions.begin(), partitions.end()})
    topic_entry(request.topics, name.topic).partitions.push_back({name.partition});
  ask_coordinator_of(
      operation, group, std::move(request), {}, [=, &operation](const protocol::OffsetDeleteResponse& response) {
        if (group_accepts(operation, response.error, group) && group_accepts_all(operation, response.topics, group))
          finish({});
      });
}

void delete_group(Operation& operation, const Finish<void>& finish, const std::string& group) {
  ask_coordinator_of(operation, group, protocol::DeleteGroupsRequest{.groups_names = {group}}, {},
                     [=, &operation](const protocol::DeleteGroupsResponse& response) {
                       if (response.results.empty()) return operation.retry(unanswered("group " + quote(group)));
                       const ErrorCode code = response.results[0].error;
                       if ((code == ErrorCode::group_id_not_found && operation.may_have_acted()) ||
                           group_accepts(operation, code, group))
                         finish({});
                     });
}

}  // namespace klog::client::steps
