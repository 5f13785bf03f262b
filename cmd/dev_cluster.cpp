// `klog dev-cluster`, and its verbs that only look.
#include "cmd/dev_cluster.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "base/strings.h"
#include "base/units.h"
#include "cmd/commands.h"
#include "cmd/output.h"
#include "devcluster/description.h"
#include "devcluster/discovery.h"
#include "devcluster/failure_names.h"
#include "devcluster/launch.h"
#include "devcluster/logs.h"
#include "devcluster/voters.h"

namespace klog::cmd {
namespace {

using devcluster::ClusterStatus;
using devcluster::Home;

std::string dev_faults_text(const ClusterStatus& status, NodeId id) {
  std::vector<std::string> faults = devcluster::faults_of(status, id);
  std::ranges::replace(faults, "slow", "slow by " + format_duration(status.broker(id).delay));
  return faults.empty() ? "-" : fmt::format("{}", fmt::join(faults, ", "));
}

void print_dev_failures(const ClusterStatus& status) {
  if (status.failures.empty()) return;
  Table table{{"FAILING", "TOPIC", "WITH", "REMAINING", "BROKERS"}};
  for (const devcluster::FailureRule& rule : status.failures) {
    table.add(devcluster::request_name(rule.api_key), rule.topic.value_or("-"),
              rule.error ? name_of(*rule.error) : "a dropped response",
              rule.remaining ? std::to_string(*rule.remaining) : "-", fmt::format("{}", fmt::join(rule.brokers, ",")));
  }
  print("\n");
  table.print();
}

std::string dev_quorum_advice(const Home& home, const ClusterStatus& status) {
  if (status.sound() != status.running()) return "heal the brokers that have faults";
  return status.has_quorum() ? fmt::format("if that lasts, see '{}'", home.command("logs")) : "start more brokers";
}

Result<int> dev_status(const Arguments& args) {
  const Home home = KLOG_TRY(dev_home(args));
  const ClusterStatus status = KLOG_TRY(home.status());
  print_dev_status(args, home, status);
  return exit_done;
}

Result<int> dev_list(const Arguments& args) {
  Table table{{"NAME", "STATE", "BROKERS", "BOOTSTRAP", "DIRECTORY"}};
  std::string lines;
  for (const std::string& name : devcluster::cluster_names()) {
    const Home home = KLOG_TRY(Home::of(name));
    const Result<ClusterStatus> status = home.status();
    if (!status && status.error().code != ErrorCode::cluster_unreachable) warn(status.error().message());
    const auto stored = status ? std::optional{status->layout} : devcluster::load_layout(home.directory());
    if (!stored) warn(stored.error().message());
    if (!stored || !*stored) continue;  // Without data it is only just starting, or nearly gone.
    const devcluster::Layout& layout = **stored;
    const std::string_view state = status ? "running" : "down";
    const std::size_t live = status ? status->running().size() : 0;
    table.add(name, state, fmt::format("{}/{}", live, layout.size()), devcluster::bootstrap_text(layout),
              layout.directory);
    JsonWriter json{lines};
    json.begin_object().field("name", name).field("state", state).field("dir", layout.directory);
    json.field("bootstrap", devcluster::bootstrap_text(layout)).field("broker_count", layout.size());
    json.field("running_count", live).field("pid", status ? std::optional{status->pid} : std::nullopt).end_object();
    lines += '\n';
  }
  args.json() ? print(lines) : table.print();
  return exit_done;
}

std::string shell_quoted(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string_view{R"('\'')"} : std::string_view{&c, 1};
  return quoted + "'";
}

Result<int> dev_env(const Arguments& args) {
  const Home home = KLOG_TRY(dev_home(args));
  const ClusterStatus status = KLOG_TRY(home.status());
  const devcluster::Variables variables = KLOG_TRY(devcluster::variables_of(home, status.layout));
  if (!args.json()) {
    for (const auto& [name, value] : variables) print_line(fmt::format("export {}={}", name, shell_quoted(value)));
    return exit_done;
  }
  std::string line;
  JsonWriter json{line};
  json.begin_object();
  for (const auto& [name, value] : variables) json.field(name, value);
  json.end_object();
  print_line(line);
  return exit_done;
}

Result<int> dev_logs(const Arguments& args) {
  const Home home = KLOG_TRY(dev_home(args));
  std::vector<NodeId> ids = KLOG_TRY(dev_broker_ids(args));
  const devcluster::Layout layout = KLOG_TRY(home.stored_layout());
  for (const NodeId id : ids) KLOG_TRY(layout.check_has(id));
  if (ids.empty()) ids = layout.ids();

  const bool as_json = args.json();
  std::string text;
  end_on_closed_pipe();
  devcluster::read_logs(layout, ids, [&](NodeId id, std::string_view line) {
    if (as_json) {
      JsonWriter{text}.begin_object().field("broker", id).field("line", line).end_object();
    } else {
      text += ids.size() > 1 ? fmt::format("{} | {}", id, shown(line)) : shown(line);
    }
    text += '\n';
    if (text.size() > 1 << 16) print(std::exchange(text, {}));
  });
  print(text);
  return exit_done;
}

}  // namespace

Flag dev_name_flag() { return {"--name", "NAME", "Which dev cluster (default: KLOG_DEV_CLUSTER, else default)"}; }

Result<Home> dev_home(const Arguments& args) {
  return Home::of(args.text("--name").value_or(environment("KLOG_DEV_CLUSTER").value_or("default")));
}

Result<std::vector<NodeId>> dev_broker_ids(const Arguments& args) {
  std::vector<NodeId> ids;
  for (const std::string& word : args.all("ID")) {
    const auto id = parse_integer<std::int32_t>(word);
    if (!id) return usage_error(fmt::format("{} is not a broker's id", quote(word)), "ids are numbers from 1");
    ids.push_back(NodeId{*id});
  }
  return ids;
}

void print_dev_status(const Arguments& args, const Home& home, const ClusterStatus& status) {
  // First, as for a while a broker may still name a controller that has come back without its data.
  const Status voters = devcluster::check_voters(home, status);
  const std::optional<NodeId> controller = voters ? devcluster::find_controller(status, 1s) : std::nullopt;
  if (args.json()) return print_line(devcluster::status_json(home, status, controller));
  print(fmt::format("Name       {}\nBootstrap  {}\nConsole    {}\nDirectory  {}\n\n", home.name(),
                    devcluster::bootstrap_text(status.layout), devcluster::console_address(status).value_or("-"),
                    shown(status.layout.directory)));
  Table table{{"BROKER", "ADDRESS", "STATE", "PID", "QUORUM", "FAULTS"}};
  for (const devcluster::BrokerStatus& broker : status.brokers) {
    table.add(broker.id, status.layout.address_of(broker.id), to_string(broker.state),
              broker.pid ? std::to_string(*broker.pid) : "-",
              broker.id == controller          ? "controller"
              : status.layout.votes(broker.id) ? "voter"
                                               : "-",
              dev_faults_text(status, broker.id));
  }
  table.print();
  print_dev_failures(status);
  if (controller) return;
  warn(fmt::format("no controller answers, so no leader is elected and no topic created; {}",
                   voters ? dev_quorum_advice(home, status) : voters.error().message()));
}

Command dev_cluster_command() {
  std::vector<Command> verbs{
      dev_up_command(),
      dev_run_command(),
      {.name = "status",
       .summary = "Show the addresses, the state and faults of each broker, and which is the controller",
       .flags = {dev_name_flag()},
       .examples = {{"klog dev-cluster status --json | jq -r .bootstrap", "Print the list that clients connect to"}},
       .run = dev_status},
      {.name = "list",
       .summary = "List the dev clusters, running or not",
       .examples = {{"klog dev-cluster list", "Find one that was left running"}},
       .run = dev_list},
      {.name = "env",
       .summary = "Print the variables that point clients at the cluster",
       .details = "For a cluster with --tls or --sasl they hold a client's settings too, with its password.",
       .flags = {dev_name_flag()},
       .examples = {{"eval \"$(klog dev-cluster env --name test)\"", "Aim this shell at the cluster named test"}},
       .run = dev_env},
      {.name = "logs",
       .summary = "Print what the brokers have logged, in order of time",
       .positionals = {{.name = "ID", .help = "Only these brokers", .arity = Arity::any}},
       .flags = {dev_name_flag()},
       .examples = {{"klog dev-cluster logs 2 | tail", "See the last that broker 2 did"}},
       .run = dev_logs},
      dev_events_command()};
  std::ranges::move(dev_fault_commands(), std::back_inserter(verbs));
  verbs.push_back(dev_snapshot_command());
  verbs.push_back(dev_down_command());
  return {.name = "dev-cluster",
          .summary = "Run a cluster on this machine, and break it",
          .details = "A dev cluster is real broker processes under a small supervisor. Without a verb, this is 'up'.",
          .examples = {{"klog dev-cluster -d --topic orders:6", "Start three brokers in the background, with a topic"},
                       {"klog dev-cluster kill --leader-of orders:0", "Crash the leader of a partition"},
                       {"klog dev-cluster run -- pytest", "Run tests against a cluster of their own"},
                       {"klog dev-cluster down --wipe", "Stop the cluster and delete its data"}},
          .subcommands = std::move(verbs),
          .default_subcommand = "up"};
}

}  // namespace klog::cmd
