#include "cmd/commands.h"

namespace klog::cmd {

Command root_command() {
  std::vector<Command> commands;
  // In the order of the help.
  commands.push_back(broker_command());
  commands.push_back(dev_cluster_command());
  commands.push_back(produce_command());
  commands.push_back(consume_command());
  commands.push_back(pipe_command());
  commands.push_back(topics_command());
  commands.push_back(groups_command());
  commands.push_back(txns_command());
  commands.push_back(cluster_command());
  commands.push_back(acls_command());
  commands.push_back(users_command());
  commands.push_back(profile_command());
  commands.push_back(dump_segment_command());
  commands.push_back(bench_command());
  commands.push_back(completion_command());
  return {.name = "klog",
          .summary = "Apache Kafka's design in one binary: a broker, a local cluster, and the tools to use them",
          .flags = {{"--version", "", "Show the version"}},
          .subcommands = std::move(commands)};
}

}  // namespace klog::cmd
