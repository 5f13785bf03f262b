// The settings of replication.
#include "config/tables.h"

namespace klog::config {
namespace {

using enum Type;

constexpr Setting replication_table[] = {
    {.name = "min.insync.replicas",
     .topic_name = "min.insync.replicas",
     .type = int32,
     .default_value = "1",
     .min = 1,
     .target = into<&TopicConfig::min_insync_replicas>,
     .description = "With fewer replicas in sync, acks=all is refused and the high watermark stands still. A number "
                    "above that of the replicas means all of them."},
    {.name = "unclean.leader.election.enable",
     .topic_name = "unclean.leader.election.enable",
     .type = boolean,
     .default_value = "false",
     .target = into<&TopicConfig::unclean_leader_election>,
     .description = "When no replica is known to be complete, elect one at once, which can lose acknowledged records."},
    {.name = "replica.lag.time.max.ms",
     .default_value = "30000",
     .min = 1,
     .target = into<&BrokerConfig::replica_lag_time>,
     .description = "A follower that has been behind for this long leaves the ISR."},
    {.name = "replica.fetch.max.bytes",
     .type = int32,
     .default_value = "1048576",
     .min = 1,
     .target = into<&BrokerConfig::replica_fetch_bytes>,
     .description = "The most of one partition that a follower gets before the others have their turn."},
    {.name = "replica.fetch.response.max.bytes",
     .type = int32,
     .default_value = "10485760",
     .min = 1,
     .target = into<&BrokerConfig::replica_fetch_response_bytes>,
     .description = "The most that a leader has on the way to one follower."},
};

}  // namespace

std::span<const Setting> replication_settings() { return replication_table; }

}  // namespace klog::config
