// `klog cluster reassign`, `rebalance` and `drain`.
#include <fmt/ranges.h>

#include "base/json_writer.h"
#include "base/strings.h"
#include "base/units.h"
#include "client/errors.h"
#include "cmd/client_flags.h"
#include "cmd/cluster.h"
#include "cmd/output.h"
#include "cmd/progress_bar.h"
#include "cmd/stop_watcher.h"
#include "tools/admin_session.h"
#include "tools/move_run.h"

namespace klog::cmd {
namespace {

using client::BlockingAdmin, tools::MovePlan;

std::vector<Flag> move_flags() {
  return std::vector<Flag>{
             {"--throttle", "SIZE", "The most that each broker sends for the moves in a second, such as 50MB"},
             {"-d,--detach", "", "Return once the moves have started"},
             no_progress_flag} +
         client_flags();
}

constexpr Flag execute_moves_flag{"--execute", "", "Make the moves, and not only show them"};

Result<TopicPartition> parse_moved_partition(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  const auto index =
      colon == std::string_view::npos ? std::nullopt : parse_integer<std::int32_t>(text.substr(colon + 1));
  if (colon == 0 || index.value_or(-1) < 0)
    return usage_error(fmt::format("{} is not TOPIC:PARTITION", quote(text)), "write it like orders:0");
  return TopicPartition{std::string{text.substr(0, colon)}, PartitionId{*index}};
}

Result<std::vector<NodeId>> parse_replica_list(std::string_view text) {
  std::vector<NodeId> nodes;
  for (const std::string_view item : split_list(text))
    nodes.push_back(NodeId{parse_integer<std::int32_t>(item).value_or(-1)});
  if (!nodes.empty() && std::ranges::min(nodes) >= NodeId{0}) return nodes;
  return usage_error(fmt::format("{} is not a list of brokers", quote(text)), "write it like 1,2,3");
}

void print_moves(const Arguments& args, const MovePlan& plan) {
  Table table{{"TOPIC", "PARTITION", "FROM", "TO"}};
  std::string lines;
  for (const auto& [name, from, to] : plan) {
    table.add(name.topic, name.partition, fmt::format("{}", fmt::join(from, ",")),
              fmt::format("{}", fmt::join(to, ",")));
    JsonWriter{lines}
        .begin_object()
        .field("topic", name.topic)
        .field("partition", name.partition)
        .field("from", from)
        .field("to", to)
        .end_object();
    lines += '\n';
  }
  if (!plan.empty()) args.json() ? print(lines) : table.print();
}

std::string count_of_moves(const MovePlan& plan) { return format_count(std::ssize(plan), "partition"); }

Result<int> await_moves(const Arguments& args, BlockingAdmin& admin, const MovePlan& plan, bool lifts_throttles) {
  const bool shown = may_show_progress(args);
  tools::MoveWatch watch{admin, plan, shown};
  const StopWatcher watcher{
      [] { note("The moves go on, with any throttle. See `klog cluster reassign --wait` and --cancel."); },
      {.grace = Duration{}}};
  KLOG_TRY(run_with_progress(watch, shown));
  if (lifts_throttles) KLOG_TRY(tools::lift_throttles(admin));
  note(plan.empty() ? "Nothing is moving." : fmt::format("Moved {}.", count_of_moves(plan)));
  return exit_done;
}

Result<int> make_moves(const Arguments& args, BlockingAdmin& admin, const MovePlan& plan) {
  const std::optional<std::int64_t> throttle = KLOG_TRY(args.size("--throttle", 1));
  KLOG_TRY(tools::start_moves(admin, plan, throttle));
  print_moves(args, plan);
  if (!args.has("--detach")) return await_moves(args, admin, plan, throttle.has_value());
  note(fmt::format("Started. `klog cluster reassign --wait` waits for the end{}.",
                   throttle ? ", and lifts the throttle" : ""));
  return exit_done;
}

Result<int> reassign_replicas(const Arguments& args) {
  KLOG_TRY(args.at_most_one_of({"--to", "--cancel", "--wait"}));
  const std::optional<TopicPartition> name = KLOG_TRY(args.parsed("TOPIC:PARTITION", parse_moved_partition));
  const std::optional<std::vector<NodeId>> target = KLOG_TRY(args.parsed("--to", parse_replica_list));
  if (target && !name) return usage_error("--to needs a partition", "name it like orders:0");
  if (!target && (args.has("--throttle") || args.has("--detach")))
    return usage_error("--throttle and --detach go with --to");
  const client::Settings settings = KLOG_TRY(client_settings(args));
  tools::AdminSession session{settings};

  MovePlan plan = KLOG_TRY(tools::moves_under_way(session.admin));
  std::erase_if(plan, [&](const tools::Move& move) { return name && move.partition != *name; });
  if (name && plan.empty()) {
    const client::TopicInfo topic = KLOG_TRY(session.admin.describe_topic(name->topic));
    const auto index = static_cast<std::size_t>(raw(name->partition));
    if (index >= topic.partitions.size()) return fail(client::no_such_partition(*name, topic.partitions.size()));
    if (target) plan.push_back({*name, topic.partitions[index].replicas});
  }
  if (target) {
    plan.front().to = *target;
    return make_moves(args, session.admin, plan);
  }
  if (args.has("--wait")) return await_moves(args, session.admin, plan, /*lifts_throttles=*/true);
  if (args.has("--cancel")) {
    KLOG_TRY(tools::cancel_moves(session.admin, plan));
    KLOG_TRY(tools::lift_throttles(session.admin));
  }
  print_moves(args, plan);
  if (plan.empty()) note("Nothing is moving.");
  if (!plan.empty() && args.has("--cancel")) note(fmt::format("Cancelled the moves of {}.", count_of_moves(plan)));
  return exit_done;
}

// Without a broker to drain, it rebalances.
Result<int> plan_and_move(const Arguments& args, std::optional<NodeId> drained) {
  KLOG_TRY(args.size("--throttle", 1));
  const client::Settings settings = KLOG_TRY(client_settings(args));
  tools::AdminSession session{settings};
  if (const MovePlan moving = KLOG_TRY(tools::moves_under_way(session.admin)); !moving.empty()) {
    return fail(ErrorCode::reassignment_in_progress,
                fmt::format("replicas are moving already, of {}", count_of_moves(moving)),
                "first run `klog cluster reassign` with --wait or --cancel");
  }
  const client::ClusterInfo cluster = KLOG_TRY(session.admin.describe_cluster());
  const std::vector<client::TopicInfo> topics = KLOG_TRY(session.admin.list_topics());
  const bool is_live = std::ranges::count(cluster.brokers, drained, &client::BrokerInfo::id) > 0;
  const MovePlan plan = KLOG_TRY(drained ? tools::plan_drain(topics, cluster.brokers, *drained)
                                         : tools::plan_rebalance(topics, cluster.brokers));
  if (!plan.empty() && args.has("--execute")) return make_moves(args, session.admin, plan);
  print_moves(args, plan);
  note(!plan.empty() ? fmt::format("This would move {}. Add --execute to do it.", count_of_moves(plan))
       : drained     ? fmt::format("Broker {} {}has no replicas.", *drained, is_live ? "" : "is not live, and ")
                     : "The cluster is balanced.");
  return exit_done;
}

Result<int> drain_broker(const Arguments& args) {
  const std::optional<std::int32_t> id = KLOG_TRY(args.integer<std::int32_t>("ID"));
  return plan_and_move(args, NodeId{id.value()});
}

}  // namespace

Command cluster_reassign_command() {
  const std::vector<Flag> flags{{"--to", "ID,...", "The brokers that are to hold it, the preferred leader first"},
                                {"--cancel", "", "Cancel its move, or without a partition all moves"},
                                {"--wait", "", "Wait for the moves under way, and then lift all throttles"}};
  return {.name = "reassign",
          .summary = "Move a partition's replicas, or list or cancel the moves under way",
          .details =
              "New replicas catch up before old ones go, and clients carry on meanwhile. The cluster does the work, so "
              "a move goes on after Ctrl-C and after a crash of any node.",
          .positionals = {{.name = "TOPIC:PARTITION", .help = "The partition", .arity = Arity::optional}},
          .flags = flags + move_flags(),
          .examples = {{"klog cluster reassign orders:0 --to 2,3,4 --throttle 50MB", "Move one partition gently"},
                       {"klog cluster reassign", "See what is moving"},
                       {"klog cluster reassign --cancel", "Leave all that moves where it was"}},
          .run = reassign_replicas};
}

Command cluster_rebalance_command() {
  return {.name = "rebalance",
          .summary = "Even out replicas and leaders over the live brokers, and spread partitions over racks",
          .details = "It counts replicas, and does not weigh them. Without --execute it only shows the moves.",
          .flags = std::vector{execute_moves_flag} + move_flags(),
          .examples = {{"klog cluster rebalance --execute --throttle 50MB", "Give a new broker its share"}},
          .run = [](const Arguments& args) { return plan_and_move(args, std::nullopt); }};
}

Command cluster_drain_command() {
  return {.name = "drain",
          .summary = "Move every replica off a broker, live or dead",
          .details =
              "Without --execute it only shows the moves. A broker that runs can get new partitions, so stop it "
              "afterwards, and then `klog cluster unregister` it.",
          .positionals = {{.name = "ID", .help = "The broker"}},
          .flags = std::vector{execute_moves_flag} + move_flags(),
          .examples = {{"klog cluster drain 3 --execute", "Empty broker 3"}},
          .run = drain_broker};
}

}  // namespace klog::cmd
