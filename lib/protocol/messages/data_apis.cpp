// The codecs of the requests that producers and consumers send.
#include "protocol/instantiate.h"
#include "protocol/messages/api_versions.h"
#include "protocol/messages/fetch.h"
#include "protocol/messages/find_coordinator.h"
#include "protocol/messages/init_producer_id.h"
#include "protocol/messages/list_offsets.h"
#include "protocol/messages/metadata.h"
#include "protocol/messages/offset_for_leader_epoch.h"
#include "protocol/messages/produce.h"

namespace klog::protocol {

KLOG_INSTANTIATE_API(ApiVersionsRequest);
KLOG_INSTANTIATE_API(MetadataRequest);
KLOG_INSTANTIATE_API(ProduceRequest);
KLOG_INSTANTIATE_API(FetchRequest);
KLOG_INSTANTIATE_API(ListOffsetsRequest);
KLOG_INSTANTIATE_API(OffsetForLeaderEpochRequest);
KLOG_INSTANTIATE_API(InitProducerIdRequest);
KLOG_INSTANTIATE_API(FindCoordinatorRequest);

}  // namespace klog::protocol
