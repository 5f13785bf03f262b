// What the verbs of `klog cluster` share.
#pragma once

#include "client/settings.h"
#include "cmd/command.h"

namespace klog::cmd {

// cluster_describe.cpp
Command cluster_describe_command();
Command cluster_quorum_command();
// cluster_checks.cpp
Command cluster_health_command();
Command cluster_doctor_command();
// cluster_config.cpp
Command cluster_config_command();
// cluster_moves.cpp
Command cluster_reassign_command();
Command cluster_rebalance_command();
Command cluster_drain_command();
// cluster_nodes.cpp
Command cluster_elect_command();
Command cluster_unregister_command();
Command cluster_add_voter_command();
Command cluster_remove_voter_command();

// client_flags() with a short timeout, for verbs that are run when parts of a cluster do not answer.
std::vector<Flag> inspection_flags();
client::Settings inspection_defaults();

}  // namespace klog::cmd
