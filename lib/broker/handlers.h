// One handler for each request, in the file of its name under handlers/. A handler translates and delegates; the rules
// live in the modules below.
#pragma once

#include "broker/reply.h"
#include "protocol/messages/alter_configs.h"
#include "protocol/messages/api_versions.h"
#include "protocol/messages/create_partitions.h"
#include "protocol/messages/create_topics.h"
#include "protocol/messages/delete_topics.h"
#include "protocol/messages/describe_cluster.h"
#include "protocol/messages/describe_configs.h"
#include "protocol/messages/describe_quorum.h"
#include "protocol/messages/describe_topic_partitions.h"
#include "protocol/messages/elect_leaders.h"
#include "protocol/messages/fetch.h"
#include "protocol/messages/find_coordinator.h"
#include "protocol/messages/incremental_alter_configs.h"
#include "protocol/messages/init_producer_id.h"
#include "protocol/messages/list_config_resources.h"
#include "protocol/messages/list_offsets.h"
#include "protocol/messages/metadata.h"
#include "protocol/messages/offset_for_leader_epoch.h"
#include "protocol/messages/produce.h"

namespace klog::broker {

class Broker;

using namespace protocol;

void handle(Broker& broker, const AlterConfigsRequest& request, Reply<AlterConfigsResponse> reply);
void handle(Broker& broker, const ApiVersionsRequest& request, Reply<ApiVersionsResponse> reply);
void handle(Broker& broker, const CreatePartitionsRequest& request, Reply<CreatePartitionsResponse> reply);
void handle(Broker& broker, const CreateTopicsRequest& request, Reply<CreateTopicsResponse> reply);
void handle(Broker& broker, const DeleteTopicsRequest& request, Reply<DeleteTopicsResponse> reply);
void handle(Broker& broker, const DescribeClusterRequest& request, Reply<DescribeClusterResponse> reply);
void handle(Broker& broker, const DescribeConfigsRequest& request, Reply<DescribeConfigsResponse> reply);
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

}  // namespace klog::broker
