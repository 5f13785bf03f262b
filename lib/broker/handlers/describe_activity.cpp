// DescribeActivity, which is klog's own: all that the console draws of one broker.
#include "broker/broker.h"
#include "broker/handlers.h"
#include "group/coordinator.h"

namespace klog::broker {

void handle(Broker& broker, const DescribeActivityRequest& /*request*/, Reply<DescribeActivityResponse> reply) {
  const Traffic& traffic = broker.traffic();
  DescribeActivityResponse response{
      .records_in = traffic.records_in, .bytes_in = traffic.bytes_in, .bytes_out = traffic.bytes_out};
  for (const auto& [key, partition] : broker.replicas()->hosted()) {
    const log::Log& log = partition->log();
    response.replicas.push_back({key.topic, key.partition, log.start_offset(), log.last_stable_offset(),
                                 log.high_watermark(), log.end_offset(),
                                 static_cast<std::int64_t>(log.size_in_bytes())});
  }
  for (const group::Shard* shard : broker.groups()->shards()) {
    for (const ListGroupsResponse::Group& listed : shard->list()) {
      auto& group =
          response.groups.emplace_back(listed.group_id, listed.group_state, listed.group_type, listed.protocol_type);
      for (const auto& [name, committed] : shard->stored(listed.group_id)->offsets)
        group.committed[name] = committed.offset;
    }
  }
  reply.send(response);
}

}  // namespace klog::broker
