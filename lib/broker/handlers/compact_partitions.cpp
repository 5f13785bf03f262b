// CompactPartitions, which is klog's own: every live replica starts a new segment and compacts all before it.
#include <algorithm>

#include "base/strings.h"
#include "broker/cluster_view.h"
#include "broker/handlers.h"
#include "broker/handlers/replica_watch.h"

namespace klog::broker {
namespace {

Result<Offset> cleaned_by_all(const Result<ReplicaWatch::Standings>& standings) {
  if (!standings) return fail(standings.error());
  Offset cleaned = standings->begin()->second.cleaned;
  for (const auto& [replica, standing] : *standings) {
    if (standing.order_failed) {
      return fail(ErrorCode::unknown_server_error, fmt::format("broker {} could not compact its replica", replica),
                  "see its log for the cause");
    }
    cleaned = std::min(cleaned, standing.cleaned);
  }
  return cleaned;
}

ReplicaWatch::Wait order_compaction(const std::shared_ptr<replication::Partition>& partition,
                                    CompactPartitionsResponse::Partition& result) {
  // All that any leader has committed.
  const Offset end = std::max(partition->log().high_watermark(), partition->leadership().epoch_start());
  const std::int64_t order = partition->upkeep().order_compaction(end);
  return {.partition = partition,
          .has_done = [order](const replication::Standing& replica) { return replica.order >= order; },
          .conclude =
              [&result](const Result<ReplicaWatch::Standings>& standings) {
                const Result<Offset> cleaned = cleaned_by_all(standings);
                if (!cleaned) return set_error(result, cleaned.error());
                result.cleaned_offset = *cleaned;
              }};
}

}  // namespace

void handle(Broker& broker, const CompactPartitionsRequest& request, Reply<CompactPartitionsResponse> reply) {
  if (names_too_many(std::span{&request, 1}, &CompactPartitionsRequest::partitions, reply)) return;
  const ClusterView view{broker, reply.caller()};
  auto response = std::make_unique<CompactPartitionsResponse>();
  std::vector<ReplicaWatch::Wait> waits;
  response->partitions.reserve(request.partitions.size());  // Waits keep references to their results.
  for (const PartitionId index : request.partitions) {
    CompactPartitionsResponse::Partition& result = response->partitions.emplace_back(index);
    const auto partition = view.led_partition({request.topic}, index);
    if (!partition) {
      result.error = partition.error();
    } else if (!(*partition)->log().config().compacted) {
      set_error(result, {.code = ErrorCode::policy_violation,
                         .cause = fmt::format("topic {} is not a compacted topic", quote(request.topic)),
                         .fix = "add compact to its cleanup.policy"});
    } else {
      waits.push_back(order_compaction(*partition, result));
    }
  }
  const auto kept = std::make_shared<Reply<CompactPartitionsResponse>>(std::move(reply));
  ReplicaWatch::start(broker, std::move(waits), from_millis(request.timeout_ms), kept->responder(),
                      [kept, response = std::move(response)] { kept->send(*response); });
}

}  // namespace klog::broker
