#include "cmd/cluster.h"

#include <algorithm>

#include "cmd/client_flags.h"
#include "cmd/commands.h"

namespace klog::cmd {

std::vector<Flag> inspection_flags() {
  std::vector<Flag> flags = client_flags();
  std::ranges::find(flags, "--timeout", &Flag::name)->help = "How long to wait for each answer (default: 5s)";
  return flags;
}

client::Settings inspection_defaults() { return {.timeout = 5s}; }

Command cluster_command() {
  return {.name = "cluster",
          .summary = "Inspect, check and configure a running cluster, and move its replicas",
          .examples = {{"klog cluster describe", "See the brokers and their disks"},
                       {"klog cluster health --min-free 10%", "Exit with 4 if something is wrong"},
                       {"klog cluster config -c log.retention.ms=1d",
                        "Keep records for a day, unless a topic says otherwise"}},
          .subcommands = {cluster_describe_command(), cluster_health_command(), cluster_doctor_command(),
                          cluster_quorum_command(), cluster_config_command(), cluster_elect_command(),
                          cluster_reassign_command(), cluster_rebalance_command(), cluster_drain_command(),
                          cluster_unregister_command(), cluster_add_voter_command(), cluster_remove_voter_command()},
          .default_subcommand = "describe"};
}

}  // namespace klog::cmd
