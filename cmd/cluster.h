// What the verbs of `klog cluster` share.
#pragma once

#include "client/setting_changes.h"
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

// The pairs of a flag that gives settings of topics or brokers, with "7d" and "1GiB" turned into numbers.
Result<Arguments::Pairs> setting_pairs(const Arguments& args, std::string_view flag);

// -c and --delete-config, which `topics alter` has too.
std::vector<Flag> setting_change_flags();
Result<std::vector<client::SettingChange>> setting_changes(const Arguments& args);

}  // namespace klog::cmd
