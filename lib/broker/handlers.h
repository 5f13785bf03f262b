// One handler for each request, under handlers/ in the file of its name or of its family. A handler translates and
// delegates; the rules live in the modules below.
#pragma once

#include "broker/reply.h"
#include "protocol/messages/add_offsets_to_txn.h"
#include "protocol/messages/add_partitions_to_txn.h"
#include "protocol/messages/add_raft_voter.h"
#include "protocol/messages/alter_configs.h"
#include "protocol/messages/alter_partition_reassignments.h"
#include "protocol/messages/alter_user_scram_credentials.h"
#include "protocol/messages/api_versions.h"
#include "protocol/messages/compact_partitions.h"
#include "protocol/messages/consumer_group_describe.h"
#include "protocol/messages/consumer_group_heartbeat.h"
#include "protocol/messages/create_acls.h"
#include "protocol/messages/create_partitions.h"
#include "protocol/messages/create_topics.h"
#include "protocol/messages/delete_acls.h"
#include "protocol/messages/delete_groups.h"
#include "protocol/messages/delete_records.h"
#include "protocol/messages/delete_topics.h"
#include "protocol/messages/describe_acls.h"
#include "protocol/messages/describe_activity.h"
#include "protocol/messages/describe_cluster.h"
#include "protocol/messages/describe_configs.h"
#include "protocol/messages/describe_groups.h"
#include "protocol/messages/describe_log_dirs.h"
#include "protocol/messages/describe_producers.h"
#include "protocol/messages/describe_quorum.h"
#include "protocol/messages/describe_tiers.h"
#include "protocol/messages/describe_topic_partitions.h"
#include "protocol/messages/describe_transactions.h"
#include "protocol/messages/describe_user_scram_credentials.h"
#include "protocol/messages/elect_leaders.h"
#include "protocol/messages/end_txn.h"
#include "protocol/messages/fetch.h"
#include "protocol/messages/find_coordinator.h"
#include "protocol/messages/heartbeat.h"
#include "protocol/messages/incremental_alter_configs.h"
#include "protocol/messages/init_producer_id.h"
#include "protocol/messages/join_group.h"
#include "protocol/messages/leave_group.h"
#include "protocol/messages/list_config_resources.h"
#include "protocol/messages/list_groups.h"
#include "protocol/messages/list_offsets.h"
#include "protocol/messages/list_partition_reassignments.h"
#include "protocol/messages/list_transactions.h"
#include "protocol/messages/metadata.h"
#include "protocol/messages/offset_commit.h"
#include "protocol/messages/offset_delete.h"
#include "protocol/messages/offset_fetch.h"
#include "protocol/messages/offset_for_leader_epoch.h"
#include "protocol/messages/produce.h"
#include "protocol/messages/remove_raft_voter.h"
#include "protocol/messages/sasl_authenticate.h"
#include "protocol/messages/sasl_handshake.h"
#include "protocol/messages/sync_group.h"
#include "protocol/messages/txn_offset_commit.h"
#include "protocol/messages/unregister_broker.h"
#include "protocol/messages/write_txn_markers.h"

namespace klog::broker {

class Broker;

using namespace protocol;

void handle(Broker& broker, const AlterConfigsRequest& request, Reply<AlterConfigsResponse> reply);
void handle(Broker& broker, const ApiVersionsRequest& request, Reply<ApiVersionsResponse> reply);
void handle(Broker& broker, const CompactPartitionsRequest& request, Reply<CompactPartitionsResponse> reply);
void handle(Broker& broker, const DescribeActivityRequest& request, Reply<DescribeActivityResponse> reply);
void handle(Broker& broker, const DescribeTiersRequest& request, Reply<DescribeTiersResponse> reply);
void handle(Broker& broker, const CreatePartitionsRequest& request, Reply<CreatePartitionsResponse> reply);
void handle(Broker& broker, const CreateTopicsRequest& request, Reply<CreateTopicsResponse> reply);
void handle(Broker& broker, const DeleteRecordsRequest& request, Reply<DeleteRecordsResponse> reply);
void handle(Broker& broker, const DeleteTopicsRequest& request, Reply<DeleteTopicsResponse> reply);
void handle(Broker& broker, const DescribeClusterRequest& request, Reply<DescribeClusterResponse> reply);
void handle(Broker& broker, const DescribeConfigsRequest& request, Reply<DescribeConfigsResponse> reply);
void handle(Broker& broker, const DescribeLogDirsRequest& request, Reply<DescribeLogDirsResponse> reply);
void handle(Broker& broker, const DescribeQuorumRequest& request, Reply<DescribeQuorumResponse> reply);
void handle(Broker& broker, const DescribeTopicPartitionsRequest& request,
            Reply<DescribeTopicPartitionsResponse> reply);
void handle(Broker& broker, const ElectLeadersRequest& request, Reply<ElectLeadersResponse> reply);
void handle(Broker& broker, FetchRequest request, Reply<FetchResponse> reply);
void handle(Broker& broker, const FindCoordinatorRequest& request, Reply<FindCoordinatorResponse> reply);
void handle(Broker& broker, const IncrementalAlterConfigsRequest& request,
            Reply<IncrementalAlterConfigsResponse> reply);
void handle(Broker& broker, const InitProducerIdRequest& request, Reply<InitProducerIdResponse> reply);
void handle(Broker& broker, const ListConfigResourcesRequest& request, Reply<ListConfigResourcesResponse> reply);
void handle(Broker& broker, const ListOffsetsRequest& request, Reply<ListOffsetsResponse> reply);
void handle(Broker& broker, const MetadataRequest& request, Reply<MetadataResponse> reply);
void handle(Broker& broker, const OffsetForLeaderEpochRequest& request, Reply<OffsetForLeaderEpochResponse> reply);
void handle(Broker& broker, const ProduceRequest& request, Reply<ProduceResponse> reply);

// Groups.
void handle(Broker& broker, ConsumerGroupDescribeRequest request, Reply<ConsumerGroupDescribeResponse> reply);
void handle(Broker& broker, const ConsumerGroupHeartbeatRequest& request, Reply<ConsumerGroupHeartbeatResponse> reply);
void handle(Broker& broker, DeleteGroupsRequest request, Reply<DeleteGroupsResponse> reply);
void handle(Broker& broker, DescribeGroupsRequest request, Reply<DescribeGroupsResponse> reply);
void handle(Broker& broker, const HeartbeatRequest& request, Reply<HeartbeatResponse> reply);
void handle(Broker& broker, const JoinGroupRequest& request, Reply<JoinGroupResponse> reply);
void handle(Broker& broker, const LeaveGroupRequest& request, Reply<LeaveGroupResponse> reply);
void handle(Broker& broker, const ListGroupsRequest& request, Reply<ListGroupsResponse> reply);
void handle(Broker& broker, OffsetCommitRequest request, Reply<OffsetCommitResponse> reply);
void handle(Broker& broker, const OffsetDeleteRequest& request, Reply<OffsetDeleteResponse> reply);
void handle(Broker& broker, OffsetFetchRequest request, Reply<OffsetFetchResponse> reply);
void handle(Broker& broker, const SyncGroupRequest& request, Reply<SyncGroupResponse> reply);

// Transactions.
void handle(Broker& broker, const AddOffsetsToTxnRequest& request, Reply<AddOffsetsToTxnResponse> reply);
void handle(Broker& broker, AddPartitionsToTxnRequest request, Reply<AddPartitionsToTxnResponse> reply);
void handle(Broker& broker, const DescribeProducersRequest& request, Reply<DescribeProducersResponse> reply);
void handle(Broker& broker, DescribeTransactionsRequest request, Reply<DescribeTransactionsResponse> reply);
void handle(Broker& broker, const EndTxnRequest& request, Reply<EndTxnResponse> reply);
void handle(Broker& broker, const ListTransactionsRequest& request, Reply<ListTransactionsResponse> reply);
void handle(Broker& broker, TxnOffsetCommitRequest request, Reply<TxnOffsetCommitResponse> reply);
void handle(Broker& broker, const WriteTxnMarkersRequest& request, Reply<WriteTxnMarkersResponse> reply);

// Logins, users and ACLs.
void handle_bare_token(const std::shared_ptr<Caller>& caller, const Bytes& token, net::Responder responder);
void handle(Broker& broker, const AlterUserScramCredentialsRequest& request,
            Reply<AlterUserScramCredentialsResponse> reply);
void handle(Broker& broker, const CreateAclsRequest& request, Reply<CreateAclsResponse> reply);
void handle(Broker& broker, const DeleteAclsRequest& request, Reply<DeleteAclsResponse> reply);
void handle(Broker& broker, const DescribeAclsRequest& request, Reply<DescribeAclsResponse> reply);
void handle(Broker& broker, const DescribeUserScramCredentialsRequest& request,
            Reply<DescribeUserScramCredentialsResponse> reply);
void handle(Broker& broker, const SaslAuthenticateRequest& request, Reply<SaslAuthenticateResponse> reply);
void handle(Broker& broker, const SaslHandshakeRequest& request, Reply<SaslHandshakeResponse> reply);

// Moving replicas, and changing the nodes.
void handle(Broker& broker, const AddRaftVoterRequest& request, Reply<AddRaftVoterResponse> reply);
void handle(Broker& broker, const AlterPartitionReassignmentsRequest& request,
            Reply<AlterPartitionReassignmentsResponse> reply);
void handle(Broker& broker, const ListPartitionReassignmentsRequest& request,
            Reply<ListPartitionReassignmentsResponse> reply);
void handle(Broker& broker, const RemoveRaftVoterRequest& request, Reply<RemoveRaftVoterResponse> reply);
void handle(Broker& broker, const UnregisterBrokerRequest& request, Reply<UnregisterBrokerResponse> reply);

}  // namespace klog::broker
