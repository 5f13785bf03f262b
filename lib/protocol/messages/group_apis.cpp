// The codecs of the requests that a group coordinator serves.
#include "protocol/instantiate.h"
#include "protocol/messages/consumer_group_describe.h"
#include "protocol/messages/consumer_group_heartbeat.h"
#include "protocol/messages/delete_groups.h"
#include "protocol/messages/describe_groups.h"
#include "protocol/messages/heartbeat.h"
#include "protocol/messages/join_group.h"
#include "protocol/messages/leave_group.h"
#include "protocol/messages/list_groups.h"
#include "protocol/messages/offset_commit.h"
#include "protocol/messages/offset_delete.h"
#include "protocol/messages/offset_fetch.h"
#include "protocol/messages/sync_group.h"

namespace klog::protocol {

KLOG_INSTANTIATE_API(JoinGroupRequest);
KLOG_INSTANTIATE_API(SyncGroupRequest);
KLOG_INSTANTIATE_API(HeartbeatRequest);
KLOG_INSTANTIATE_API(LeaveGroupRequest);
KLOG_INSTANTIATE_API(OffsetCommitRequest);
KLOG_INSTANTIATE_API(OffsetFetchRequest);
KLOG_INSTANTIATE_API(OffsetDeleteRequest);
KLOG_INSTANTIATE_API(ListGroupsRequest);
KLOG_INSTANTIATE_API(DescribeGroupsRequest);
KLOG_INSTANTIATE_API(DeleteGroupsRequest);
KLOG_INSTANTIATE_API(ConsumerGroupHeartbeatRequest);
KLOG_INSTANTIATE_API(ConsumerGroupDescribeRequest);

}  // namespace klog::protocol
