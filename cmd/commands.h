// The commands under `klog`, each defined in the file of its name.
#pragma once

#include "cmd/command.h"

namespace klog::cmd {

Command produce_command();
Command consume_command();
Command pipe_command();
Command topics_command();
Command groups_command();
Command txns_command();
Command cluster_command();
Command acls_command();
Command users_command();
Command profile_command();
Command broker_command();
Command dev_cluster_command();
Command dump_segment_command();
Command bench_command();
Command completion_command();

}  // namespace klog::cmd
