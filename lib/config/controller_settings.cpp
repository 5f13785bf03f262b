// The settings of the controller and its quorum.
#include "config/tables.h"

namespace klog::config {
namespace {

void set_rebalance_interval(BrokerConfig& config, const Value& seconds) {
  config.leader_rebalance_interval = std::chrono::seconds{seconds.number};
}

using enum Type;

constexpr Setting controller_table[] = {
    {.name = "broker.heartbeat.interval.ms",
     .type = int32,
     .default_value = "2000",
     .min = 1,
     .target = into<&BrokerConfig::heartbeat_interval>,
     .description = "How often a broker reports to the controller."},
    {.name = "broker.session.timeout.ms",
     .type = int32,
     .default_value = "9000",
     .min = 1,
     .target = into<&BrokerConfig::session_timeout>,
     .description = "A broker that is silent for this long is fenced. A crash is noticed at once."},
    {.name = "controlled.shutdown.enable",
     .type = boolean,
     .default_value = "true",
     .target = into<&BrokerConfig::controlled_shutdown>,
     .description = "On SIGTERM, hand leadership over before stopping."},
    {.name = "auto.leader.rebalance.enable",
     .type = boolean,
     .default_value = "true",
     .target = into<&BrokerConfig::auto_leader_rebalance>,
     .description = "Give each partition back to its first replica once that is in sync."},
    {.name = "leader.imbalance.check.interval.seconds",
     .default_value = "300",
     .min = 1,
     .max = 1'000'000'000,
     .target = set_rebalance_interval,
     .description = "How soon that happens."},
    {.name = "controller.quorum.fetch.timeout.ms",
     .type = int32,
     .default_value = "2000",
     .min = 1,
     .target = into<&BrokerConfig::quorum_silence_timeout>,
     .description = "Voters replace a leader that is silent for this long, and a leader without a majority resigns."},
    {.name = "controller.quorum.election.timeout.ms",
     .type = int32,
     .default_value = "1000",
     .min = 1,
     .target = into<&BrokerConfig::quorum_election_timeout>,
     .description = "An election without a winner is held again after about this long."},
    {.name = "metadata.log.max.record.bytes.between.snapshots",
     .default_value = "20971520",
     .min = 1,
     .target = into<&BrokerConfig::snapshot_interval_bytes>,
     .description = "Bytes of metadata log between two snapshots."},
};

}  // namespace

std::span<const Setting> controller_settings() { return controller_table; }

}  // namespace klog::config
