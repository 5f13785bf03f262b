#include "broker/screen.h"

#include <ranges>
#include <set>

namespace klog::broker {

using Operation = Rights::Operation;
using Resource = Rights::Resource;

bool passes(Screen<ProduceRequest> screen) {
  const std::optional<std::string>& id = screen.request.transactional_id;
  return (!id || screen.whole(Operation::write, Resource::transactional_id, *id)) && screen.topics(Operation::write);
}

bool passes(Screen<FetchRequest> screen) { return screen.topics(Operation::read); }

bool passes(Screen<ListOffsetsRequest> screen) { return screen.topics(Operation::describe); }

bool passes(Screen<FindCoordinatorRequest> screen) {
  constexpr Version first_with_several_keys = 4;
  const Resource resource =
      screen.request.key_type == CoordinatorType::transaction ? Resource::transactional_id : Resource::group;
  if (screen.reply.version() < first_with_several_keys)
    return screen.whole(Operation::describe, resource, screen.request.key);
  return screen.each(Operation::describe, resource, screen.request.coordinator_keys,
                     &FindCoordinatorResponse::coordinators);
}

bool passes(Screen<OffsetCommitRequest> screen) {
  return screen.group(Operation::read) && screen.topics(Operation::read);
}

bool passes(Screen<OffsetFetchRequest> screen) {
  constexpr Version first_with_several_groups = 8;
  OffsetFetchRequest& request = screen.request;
  if (screen.reply.version() < first_with_several_groups && !screen.group(Operation::describe)) return false;
  std::set<std::string> asks_for_all;
  std::vector<OffsetFetchResponse::Group> refused;
  std::erase_if(request.groups, [&](const OffsetFetchRequest::Group& group) {
    if (!group.topics) asks_for_all.insert(group.group_id);
    if (screen.rights.allow(Operation::describe, Resource::group, group.group_id)) return false;
    refused.push_back(
        {.group_id = group.group_id, .error = screen.aim(Operation::describe, Resource::group, group.group_id).error});
    return true;
  });
  // A topic that was named gets an error, and one that was not is left out.
  screen.amend(
      [refused, asks_for_all, wants_all = !request.topics](const Rights& rights, OffsetFetchResponse& response) {
        const auto hide = [&](std::vector<OffsetFetchResponse::Topic>& topics, bool drops) {
          const auto is_hidden = [&](const auto& topic) {
            return !rights.allow_on_topic(Operation::describe, topic.name, topic.topic_id);
          };
          if (drops) std::erase_if(topics, is_hidden);
          for (OffsetFetchResponse::Topic& topic : topics | std::views::filter(is_hidden)) {
            for (OffsetFetchResponse::Partition& each : topic.partitions) {
              each = {each.partition_index, none_of<Offset>, none_of<Epoch>, "", ErrorCode::topic_authorization_failed};
            }
          }
        };
        hide(response.topics, wants_all);
        for (OffsetFetchResponse::Group& group : response.groups)
          hide(group.topics, asks_for_all.contains(group.group_id));
        response.groups.insert(response.groups.end(), refused.begin(), refused.end());
      });
  return true;
}

bool passes(Screen<JoinGroupRequest> screen) { return screen.group(Operation::read); }

bool passes(Screen<HeartbeatRequest> screen) { return screen.group(Operation::read); }

bool passes(Screen<LeaveGroupRequest> screen) { return screen.group(Operation::read); }

bool passes(Screen<SyncGroupRequest> screen) { return screen.group(Operation::read); }

bool passes(Screen<DescribeGroupsRequest> screen) {
  return screen.each(Operation::describe, Resource::group, screen.request.groups, &DescribeGroupsResponse::groups);
}

bool passes(Screen<ListGroupsRequest> screen) {
  if (screen.rights.allow_on_cluster(Operation::describe)) return true;
  return screen.amend([](const Rights& rights, ListGroupsResponse& response) {
    std::erase_if(response.groups, [&](const auto& group) {
      return !rights.allow(Operation::describe, Resource::group, group.group_id);
    });
  });
}

bool passes(Screen<DeleteGroupsRequest> screen) {
  return screen.each(Operation::remove, Resource::group, screen.request.groups_names, &DeleteGroupsResponse::results);
}

bool passes(Screen<OffsetDeleteRequest> screen) {
  return screen.group(Operation::remove) && screen.topics(Operation::read);
}

bool passes(Screen<ConsumerGroupHeartbeatRequest> screen) {
  if (!screen.group(Operation::read)) return false;
  for (const std::string& topic : screen.request.subscribed_topic_names.value_or(std::vector<std::string>{})) {
    if (!screen.whole(Operation::describe, Resource::topic, topic)) return false;
  }
  // The member may hold a topic from before it was hidden.
  return screen.amend([](const Rights& rights, ConsumerGroupHeartbeatResponse& response) {
    if (!response.assignment) return;
    std::erase_if(response.assignment->topic_partitions,
                  [&](const auto& topic) { return !rights.allow_on_topic(Operation::describe, {}, topic.topic_id); });
  });
}

bool passes(Screen<ConsumerGroupDescribeRequest> screen) {
  screen.amend([](const Rights& rights, ConsumerGroupDescribeResponse& response) {
    const auto is_hidden = [&](const auto& topic) {
      return !rights.allow_on_topic(Operation::describe, topic.topic_name);
    };
    const auto has_hidden = [&](const ConsumerGroupDescribeResponse::Member& member) {
      return std::ranges::any_of(member.assignment.topic_partitions, is_hidden) ||
             std::ranges::any_of(member.target_assignment.topic_partitions, is_hidden);
    };
    for (ConsumerGroupDescribeResponse::Group& group : response.groups) {
      if (std::ranges::none_of(group.members, has_hidden)) continue;
      group = {ErrorCode::topic_authorization_failed, "the group reads a topic that this client may not describe",
               group.group_id};
    }
  });
  return screen.each(Operation::describe, Resource::group, screen.request.group_ids,
                     &ConsumerGroupDescribeResponse::groups);
}

bool passes(Screen<CreateTopicsRequest> screen) {
  screen.amend([](const Rights& rights, CreateTopicsResponse& response) {
    for (CreateTopicsResponse::Topic& topic : response.topics) {
      if (topic.error != ErrorCode::none || rights.allow_on_topic(Operation::describe_configs, topic.name)) continue;
      topic = {
          .name = topic.name, .topic_id = topic.topic_id, .topic_config_error = ErrorCode::topic_authorization_failed};
    }
  });
  return screen.rights.allow_on_cluster(Operation::create) || screen.topics(Operation::create);
}

bool passes(Screen<DeleteTopicsRequest> screen) {
  return screen.rights.allow_on_cluster(Operation::remove) || screen.topics(Operation::remove);
}

bool passes(Screen<DeleteRecordsRequest> screen) { return screen.topics(Operation::remove); }

bool passes(Screen<CompactPartitionsRequest> screen) { return screen.topics(Operation::alter); }

bool passes(Screen<InitProducerIdRequest> screen) {
  if (const auto& id = screen.request.transactional_id)
    return screen.whole(Operation::write, Resource::transactional_id, *id);
  return screen.rights.allow_on_some_topic(Operation::write) || screen.cluster(Operation::idempotent_write);
}

bool passes(Screen<AddPartitionsToTxnRequest> screen) {
  constexpr Version first_for_brokers = 4;
  if (screen.reply.version() < first_for_brokers) {
    return screen.whole(Operation::write, Resource::transactional_id, screen.request.v3_and_below_transactional_id) &&
           screen.topics(Operation::write);
  }
  if (screen.rights.allow_on_cluster(Operation::cluster_action)) return true;
  screen.reply.send({.error = screen.aim(Operation::cluster_action, Resource::cluster, cluster_resource_name).error});
  return false;
}

bool passes(Screen<AddOffsetsToTxnRequest> screen) { return screen.transaction() && screen.group(Operation::read); }

bool passes(Screen<EndTxnRequest> screen) { return screen.transaction(); }

bool passes(Screen<WriteTxnMarkersRequest> screen) {
  return screen.rights.allow_on_cluster(Operation::cluster_action) || screen.cluster(Operation::alter);
}

bool passes(Screen<TxnOffsetCommitRequest> screen) {
  return screen.transaction() && screen.group(Operation::read) && screen.topics(Operation::read);
}

bool passes(Screen<DescribeProducersRequest> screen) { return screen.topics(Operation::read); }

bool passes(Screen<DescribeTransactionsRequest> screen) {
  screen.amend([](const Rights& rights, DescribeTransactionsResponse& response) {
    for (DescribeTransactionsResponse::Transaction& each : response.transaction_states) {
      std::erase_if(each.topics,
                    [&](const auto& topic) { return !rights.allow_on_topic(Operation::describe, topic.topic); });
    }
  });
  return screen.each(Operation::describe, Resource::transactional_id, screen.request.transactional_ids,
                     &DescribeTransactionsResponse::transaction_states);
}

bool passes(Screen<ListTransactionsRequest> screen) {
  return screen.amend([](const Rights& rights, ListTransactionsResponse& response) {
    std::erase_if(response.transaction_states, [&](const auto& each) {
      return !rights.allow(Operation::describe, Resource::transactional_id, each.transactional_id);
    });
  });
}

bool passes(Screen<OffsetForLeaderEpochRequest> screen) {
  return screen.rights.allow_on_cluster(Operation::cluster_action) || screen.topics(Operation::describe);
}

bool passes(Screen<DescribeConfigsRequest> screen) {
  return screen.settings(Operation::describe_configs, &DescribeConfigsResponse::results);
}

bool passes(Screen<AlterConfigsRequest> screen) {
  return screen.settings(Operation::alter_configs, &AlterConfigsResponse::responses);
}

bool passes(Screen<IncrementalAlterConfigsRequest> screen) {
  return screen.settings(Operation::alter_configs, &IncrementalAlterConfigsResponse::responses);
}

bool passes(Screen<ListConfigResourcesRequest> screen) { return screen.cluster(Operation::describe_configs); }

bool passes(Screen<CreatePartitionsRequest> screen) { return screen.topics(Operation::alter); }

bool passes(Screen<ElectLeadersRequest> screen) { return screen.cluster(Operation::alter); }

bool passes(Screen<DescribeQuorumRequest> screen) { return screen.cluster(Operation::describe); }

bool passes(Screen<DescribeLogDirsRequest> screen) { return screen.cluster(Operation::describe); }

// It shows every group's offsets, whatever the ACLs of groups and topics say.
bool passes(Screen<DescribeActivityRequest> screen) { return screen.cluster(Operation::alter); }

bool passes(Screen<DescribeTiersRequest> screen) {
  return screen.amend([](const Rights& rights, DescribeTiersResponse& response) {
    std::erase_if(response.partitions,
                  [&](const auto& each) { return !rights.allow_on_topic(Operation::describe, each.topic); });
  });
}

bool passes(Screen<DescribeAclsRequest> screen) { return screen.cluster(Operation::describe); }

bool passes(Screen<CreateAclsRequest> screen) { return screen.cluster(Operation::alter); }

bool passes(Screen<DeleteAclsRequest> screen) { return screen.cluster(Operation::alter); }

bool passes(Screen<DescribeUserScramCredentialsRequest> screen) { return screen.cluster(Operation::describe); }

bool passes(Screen<AlterUserScramCredentialsRequest> screen) { return screen.cluster(Operation::alter); }

bool passes(Screen<AlterPartitionReassignmentsRequest> screen) { return screen.cluster(Operation::alter); }

bool passes(Screen<ListPartitionReassignmentsRequest> screen) { return screen.cluster(Operation::describe); }

bool passes(Screen<UnregisterBrokerRequest> screen) { return screen.cluster(Operation::alter); }

bool passes(Screen<AddRaftVoterRequest> screen) { return screen.cluster(Operation::alter); }

bool passes(Screen<RemoveRaftVoterRequest> screen) { return screen.cluster(Operation::alter); }

}  // namespace klog::broker
