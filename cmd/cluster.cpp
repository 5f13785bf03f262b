#include "cmd/cluster.h"

#include "cmd/commands.h"

namespace klog::cmd {

Command cluster_command() {
  return {.name = "cluster",
          .summary = "Inspect and change a running cluster",
          .examples = {{"klog cluster config -c log.retention.ms=86400000",
                        "Keep records for a day, unless a topic says otherwise"}},
          .subcommands = {cluster_config_command()}};
}

}  // namespace klog::cmd
