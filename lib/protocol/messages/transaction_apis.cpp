// The codecs of the requests about transactions.
#include "protocol/instantiate.h"
#include "protocol/messages/add_offsets_to_txn.h"
#include "protocol/messages/add_partitions_to_txn.h"
#include "protocol/messages/describe_producers.h"
#include "protocol/messages/describe_transactions.h"
#include "protocol/messages/end_txn.h"
#include "protocol/messages/list_transactions.h"
#include "protocol/messages/txn_offset_commit.h"
#include "protocol/messages/write_txn_markers.h"

namespace klog::protocol {

KLOG_INSTANTIATE_API(AddOffsetsToTxnRequest);
KLOG_INSTANTIATE_API(AddPartitionsToTxnRequest);
KLOG_INSTANTIATE_API(DescribeProducersRequest);
KLOG_INSTANTIATE_API(DescribeTransactionsRequest);
KLOG_INSTANTIATE_API(EndTxnRequest);
KLOG_INSTANTIATE_API(ListTransactionsRequest);
KLOG_INSTANTIATE_API(TxnOffsetCommitRequest);
KLOG_INSTANTIATE_API(WriteTxnMarkersRequest);

}  // namespace klog::protocol
