// The codecs of the requests that administer a cluster.
#include "protocol/instantiate.h"
#include "protocol/messages/add_raft_voter.h"
#include "protocol/messages/alter_configs.h"
#include "protocol/messages/alter_partition_reassignments.h"
#include "protocol/messages/compact_partitions.h"
#include "protocol/messages/create_partitions.h"
#include "protocol/messages/create_topics.h"
#include "protocol/messages/delete_records.h"
#include "protocol/messages/delete_topics.h"
#include "protocol/messages/describe_activity.h"
#include "protocol/messages/describe_cluster.h"
#include "protocol/messages/describe_configs.h"
#include "protocol/messages/describe_log_dirs.h"
#include "protocol/messages/describe_quorum.h"
#include "protocol/messages/describe_tiers.h"
#include "protocol/messages/describe_topic_partitions.h"
#include "protocol/messages/elect_leaders.h"
#include "protocol/messages/incremental_alter_configs.h"
#include "protocol/messages/list_config_resources.h"
#include "protocol/messages/list_partition_reassignments.h"
#include "protocol/messages/remove_raft_voter.h"
#include "protocol/messages/unregister_broker.h"

namespace klog::protocol {

KLOG_INSTANTIATE_API(CreateTopicsRequest);
KLOG_INSTANTIATE_API(DeleteTopicsRequest);
KLOG_INSTANTIATE_API(CreatePartitionsRequest);
KLOG_INSTANTIATE_API(DescribeTopicPartitionsRequest);
KLOG_INSTANTIATE_API(DescribeConfigsRequest);
KLOG_INSTANTIATE_API(DescribeClusterRequest);
KLOG_INSTANTIATE_API(DescribeQuorumRequest);
KLOG_INSTANTIATE_API(DescribeLogDirsRequest);
KLOG_INSTANTIATE_API(ElectLeadersRequest);
KLOG_INSTANTIATE_API(DeleteRecordsRequest);
KLOG_INSTANTIATE_API(CompactPartitionsRequest);
KLOG_INSTANTIATE_API(DescribeTiersRequest);
KLOG_INSTANTIATE_API(DescribeActivityRequest);
KLOG_INSTANTIATE_API(AlterConfigsRequest);
KLOG_INSTANTIATE_API(IncrementalAlterConfigsRequest);
KLOG_INSTANTIATE_API(ListConfigResourcesRequest);
KLOG_INSTANTIATE_API(AlterPartitionReassignmentsRequest);
KLOG_INSTANTIATE_API(ListPartitionReassignmentsRequest);
KLOG_INSTANTIATE_API(UnregisterBrokerRequest);
KLOG_INSTANTIATE_API(AddRaftVoterRequest);
KLOG_INSTANTIATE_API(RemoveRaftVoterRequest);

}  // namespace klog::protocol
