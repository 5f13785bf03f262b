// DeleteRecords: raise start offsets, and answer when every live replica has its own on disk.
#include <algorithm>
#include <ranges>

#include "broker/cluster_view.h"
#include "broker/handlers.h"
#include "broker/handlers/replica_watch.h"

namespace klog::broker {
namespace {

constexpr Offset up_to_high_watermark{-1};

// Gives the offset that was asked for.
std::expected<Offset, ErrorCode> raise_start(replication::Partition& partition, Offset wanted) {
  log::Log& log = partition.log();
  if (!log.config().expires) return std::unexpected{ErrorCode::policy_violation};
  const bool needs_high_watermark = wanted == up_to_high_watermark || wanted > log.high_watermark();
  if (needs_high_watermark && !partition.knows_high_watermark())
    return std::unexpected{ErrorCode::leader_not_available};
  const Offset start = wanted == up_to_high_watermark ? log.high_watermark() : wanted;
  if (start < Offset{0} || start > log.high_watermark()) return std::unexpected{ErrorCode::offset_out_of_range};
  log.set_start_offset(start);
  return start;
}

ReplicaWatch::Wait await_start(std::shared_ptr<replication::Partition> partition, Offset start,
                               DeleteRecordsResponse::Partition& result) {
  return {.partition = std::move(partition),
          .has_done = [start](const replication::Standing& replica) { return replica.start >= start; },
          .conclude =
              [&result](const Result<ReplicaWatch::Standings>& standings) {
                if (!standings) {
                  result.error = standings.error().code;
                  return;
                }
                result.low_watermark =
                    std::ranges::min(*standings | std::views::values, {}, &replication::Standing::start).start;
              }};
}

}  // namespace

void handle(Broker& broker, const DeleteRecordsRequest& request, Reply<DeleteRecordsResponse> reply) {
  if (names_too_many(request.topics, &DeleteRecordsRequest::Topic::partitions, reply)) return;
  const ClusterView view{broker, reply.caller()};
  auto response = std::make_unique<DeleteRecordsResponse>();
  std::vector<ReplicaWatch::Wait> waits;
  // Sized first, because waits keep references to their results.
  response->topics.reserve(request.topics.size());
  for (const auto& topic : request.topics) {
    auto& results = response->topics.emplace_back(topic.name).partitions;
    results.reserve(topic.partitions.size());
    for (const auto& [index, offset] : topic.partitions) {
      DeleteRecordsResponse::Partition& result = results.emplace_back(index, none_of<Offset>);
      const auto partition = view.led_partition({topic.name}, index);
      const auto start = partition ? raise_start(**partition, offset) : std::unexpected{partition.error()};
      if (start) {
        waits.push_back(await_start(*partition, *start, result));
      } else {
        result.error = start.error();
      }
    }
  }
  const auto kept = std::make_shared<Reply<DeleteRecordsResponse>>(std::move(reply));
  ReplicaWatch::start(broker, std::move(waits), from_millis(request.timeout_ms), kept->responder(),
                      [kept, response = std::move(response)] { kept->send(*response); });
}

}  // namespace klog::broker
