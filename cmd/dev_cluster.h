// What the verbs of `klog dev-cluster` share.
#pragma once

#include "base/json_writer.h"
#include "cmd/command.h"
#include "devcluster/home.h"

namespace klog::cmd {

// dev_cluster_up.cpp
Command dev_up_command();
Command dev_run_command();
Command dev_down_command();
// dev_cluster_faults.cpp
std::vector<Command> dev_fault_commands();
// dev_cluster_events.cpp
Command dev_events_command();
// dev_cluster_snapshot.cpp
Command dev_snapshot_command();

Flag dev_name_flag();
// The cluster that --name or KLOG_DEV_CLUSTER names, or else "default".
Result<devcluster::Home> dev_home(const Arguments& args);
Result<std::vector<NodeId>> dev_broker_ids(const Arguments& args);

void print_dev_status(const Arguments& args, const devcluster::Home& home, const devcluster::ClusterStatus& status);

}  // namespace klog::cmd
