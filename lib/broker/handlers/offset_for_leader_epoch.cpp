// OffsetForLeaderEpoch, by which a consumer learns whether records that it has read were truncated.
#include "broker/cluster_view.h"
#include "broker/handlers.h"

namespace klog::broker {

void handle(Broker& broker, const OffsetForLeaderEpochRequest& request, Reply<OffsetForLeaderEpochResponse> reply) {
  const ClusterView view{broker, reply.caller()};
  OffsetForLeaderEpochResponse response;
  for (const auto& topic : request.topics) {
    response.topics.push_back({.topic = topic.topic});
    for (const auto& wanted : topic.partitions) {
      auto& result = response.topics.back().partitions.emplace_back();
      result.partition = wanted.partition;
      const auto partition = view.led_partition({topic.topic}, wanted.partition, wanted.current_leader_epoch);
      if (!partition) {
        result.error = partition.error();
      } else if (if_set(wanted.leader_epoch) && wanted.leader_epoch <= (*partition)->leader_epoch()) {
        const log::EpochEnd end = (*partition)->log().end_of_epoch(wanted.leader_epoch);
        result.leader_epoch = end.epoch;
        result.end_offset = end.end_offset;
      }
    }
  }
  reply.send(response);
}

}  // namespace klog::broker
