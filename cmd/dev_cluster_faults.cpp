// `klog dev-cluster kill`, `stop`, `start` and `restart`.
#include "base/strings.h"
#include "cmd/dev_cluster.h"
#include "cmd/output.h"
#include "devcluster/faults.h"

namespace klog::cmd {
namespace {

Result<TopicPartition> parse_dev_partition(std::string_view text) {
  const std::size_t colon = text.find(':');
  const auto index = colon == std::string_view::npos ? 0 : parse_integer<std::int32_t>(text.substr(colon + 1));
  if (colon != 0 && !text.empty() && index >= 0)
    return TopicPartition{std::string{text.substr(0, colon)}, PartitionId{*index}};
  return usage_error(fmt::format("{} is not TOPIC[:PARTITION]", quote(text)), "write it like orders:0");
}

Result<devcluster::CoordinatorOf> parse_dev_group(std::string_view text) {
  if (text.empty()) return usage_error("the group's name is empty", "see 'klog groups list'");
  return devcluster::CoordinatorOf{std::string{text}};
}

Result<devcluster::Target> dev_target(const Arguments& args) {
  KLOG_TRY(args.at_most_one_of({"ID", "--all", "--controller", "--leader-of", "--coordinator-of"}));
  if (args.has("--all")) return devcluster::AllBrokers{};
  if (args.has("--controller")) return devcluster::ActiveController{};
  const auto partition = KLOG_TRY(args.parsed("--leader-of", parse_dev_partition));
  if (partition) return *partition;
  const auto coordinator = KLOG_TRY(args.parsed("--coordinator-of", parse_dev_group));
  if (coordinator) return *coordinator;
  std::vector<NodeId> ids = KLOG_TRY(dev_broker_ids(args));
  if (!ids.empty()) return ids;
  return usage_error("no broker is named",
                     "give an id, --all, --controller, --leader-of TOPIC[:PARTITION] or --coordinator-of GROUP");
}

template <auto act>
Result<int> dev_fault(const Arguments& args) {
  const devcluster::Home home = KLOG_TRY(dev_home(args));
  const devcluster::Target target = KLOG_TRY(dev_target(args));
  const std::vector<NodeId> ids = KLOG_TRY(devcluster::resolve_target(home, target));
  const devcluster::Effect effect = KLOG_TRY(act(home, ids));
  for (const NodeId id : effect.hit) {
    std::string line;
    JsonWriter json{line};
    if (args.json()) write_dev_broker(json, effect.status, id);
    print_line(args.json() ? line : fmt::format("{}", id));
  }
  for (const std::string& warning : effect.warnings) warn(warning);
  return exit_done;
}

Command with_dev_target(Command command) {
  command.positionals = {{.name = "ID", .help = "Brokers by id", .arity = Arity::any}};
  command.flags = {{"--all", "", "Every broker"},
                   {"--controller", "", "The active controller"},
                   {"--leader-of", "TOPIC[:PARTITION]", "The leader of a partition (default: partition 0)"},
                   {"--coordinator-of", "GROUP", "The coordinator of a consumer group"},
                   dev_name_flag()};
  return command;
}

}  // namespace

std::vector<Command> dev_fault_commands() {
  return {
      with_dev_target(
          {.name = "kill",
           .summary = "Crash brokers with SIGKILL",
           .details = "Prints the ids that it hit, once they are gone. They stay down until 'start'.",
           .examples = {{"id=$(klog dev-cluster kill --leader-of orders:0)", "Crash a leader, and note which"}},
           .run = dev_fault<devcluster::kill_brokers>}),
      with_dev_target({.name = "stop",
                       .summary = "Stop brokers with SIGTERM, so that they hand over first",
                       .details = "Prints the ids that it hit, once they are gone. They stay down until 'start'.",
                       .examples = {{"klog dev-cluster stop --controller", "Make another broker the controller"}},
                       .run = dev_fault<devcluster::stop_brokers>}),
      with_dev_target({.name = "start",
                       .summary = "Start brokers that are down",
                       .details = "Prints their ids once they serve clients and have caught up, or at once if too few "
                                  "voters run to form a quorum.",
                       .examples = {{"klog dev-cluster start --all", "Bring back every broker that is down"}},
                       .run = dev_fault<devcluster::start_brokers>}),
      with_dev_target({.name = "restart",
                       .summary = "Stop brokers, then start them",
                       .examples = {{"for id in 1 2 3; do klog dev-cluster restart $id; done", "A rolling restart"}},
                       .run = dev_fault<devcluster::restart_brokers>})};
}

}  // namespace klog::cmd
