// `klog cluster elect`, `unregister`, `add-voter` and `remove-voter`.
#include <algorithm>

#include "base/json_writer.h"
#include "base/strings.h"
#include "cmd/client_flags.h"
#include "cmd/cluster.h"
#include "cmd/output.h"
#include "tools/admin_session.h"
#include "tools/voters.h"

namespace klog::cmd {
namespace {

Result<int> hold_elections(const Arguments& args) {
  const client::Settings settings = KLOG_TRY(client_settings(args));
  tools::AdminSession session{settings};
  std::optional<std::vector<TopicPartition>> partitions;
  if (args.has("TOPIC")) partitions.emplace();
  for (const std::string& name : args.all("TOPIC")) {
    const client::TopicInfo topic = KLOG_TRY(session.admin.describe_topic(name));
    for (const client::PartitionInfo& partition : topic.partitions) partitions->push_back({name, partition.id});
  }
  const bool unclean = args.has("--unclean");
  if (unclean) KLOG_TRY(confirm_on_cluster(args, settings, "Elect leaders that may lack acknowledged records on"));
  auto outcomes = KLOG_TRY(
      session.admin.elect_leaders(unclean ? client::Election::unclean : client::Election::preferred, partitions));
  std::erase_if(outcomes,
                [](const auto& each) { return each.error && each.error->code == ErrorCode::election_not_needed; });

  Table table{{"TOPIC", "PARTITION", "OUTCOME"}};
  std::string lines;
  for (const auto& [name, error] : outcomes) {
    table.add(name.topic, name.partition, error ? error->message() : "elected");
    JsonWriter json{lines};
    json.begin_object().field("topic", name.topic).field("partition", name.partition).field("elected", !error);
    json.field("error", error ? std::optional{error->code} : std::nullopt).field("message", error).end_object();
    lines += '\n';
  }
  outcomes.empty() ? note("No partition needs that election.") : args.json() ? print(lines) : table.print();
  const auto failures = std::ranges::find_if(outcomes, [](const auto& each) { return each.error.has_value(); });
  return failures == outcomes.end() ? Result<int>{exit_done} : fail(*failures->error);
}

Result<NodeId> named_node(const Arguments& args) {
  const std::optional<std::int32_t> id = KLOG_TRY(args.integer<std::int32_t>("ID"));
  return NodeId{id.value()};
}

int report_node(const Arguments& args, NodeId id, std::string_view field, bool value, std::string_view words) {
  std::string line;
  JsonWriter{line}.begin_object().field("id", id).field(field, value).end_object();
  args.json() ? print_line(line) : note(fmt::format("Node {} {}.", id, words));
  return exit_done;
}

Result<int> unregister_node(const Arguments& args) {
  const NodeId id = KLOG_TRY(named_node(args));
  const client::Settings settings = KLOG_TRY(client_settings(args));
  KLOG_TRY(tools::AdminSession{settings}.admin.unregister_broker(id));
  return report_node(args, id, "registered", false, "is no longer a registered broker");
}

Result<int> add_quorum_voter(const Arguments& args) {
  const NodeId id = KLOG_TRY(named_node(args));
  const std::optional<Address> address =
      KLOG_TRY(args.parsed("HOST:PORT", [](std::string_view text) { return Address::parse(text); }));
  const client::Settings settings = KLOG_TRY(client_settings(args));
  tools::AdminSession session{settings};
  KLOG_TRY(tools::add_voter(session, id, address.value()));
  return report_node(args, id, "voter", true, "is a voter");
}

Result<int> remove_quorum_voter(const Arguments& args) {
  const NodeId id = KLOG_TRY(named_node(args));
  const client::Settings settings = KLOG_TRY(client_settings(args));
  tools::AdminSession session{settings};
  KLOG_TRY(tools::remove_voter(session, id));
  return report_node(args, id, "voter", false, "is no longer a voter");
}

}  // namespace

Command cluster_elect_command() {
  const std::vector<Flag> flags{
      {"--unclean", "", "Give each partition without a leader any live replica, which can lose records"}, yes_flag};
  return {
      .name = "elect",
      .summary = "Give partitions back to their preferred leaders",
      .positionals = {{.name = "TOPIC", .help = "Only these (default: all)", .arity = Arity::any, .flag = "--topic"}},
      .flags = flags + client_flags(),
      .examples = {{"klog cluster elect", "Spread the leaders again after a restart"}},
      .run = hold_elections};
}

Command cluster_unregister_command() {
  return {.name = "unregister",
          .summary = "Forget a broker that is stopped and has no replicas",
          .positionals = {{.name = "ID", .help = "The broker"}},
          .flags = client_flags(),
          .examples = {{"klog cluster unregister 3", "After `klog cluster drain 3 --execute`"}},
          .run = unregister_node};
}

Command cluster_add_voter_command() {
  return {
      .name = "add-voter",
      .summary = "Make a running node a voter, or give the new address of one that has moved",
      .details = "No node needs a restart: the change is in the metadata log, and overrides controller.quorum.voters.",
      .positionals = {{.name = "ID", .help = "Its node.id"}, {.name = "HOST:PORT", .help = "Its controller listener"}},
      .flags = client_flags(),
      .examples = {{"klog cluster add-voter 4 d.example.com:9093", "Replace a dead voter, after `remove-voter`"}},
      .run = add_quorum_voter};
}

Command cluster_remove_voter_command() {
  return {.name = "remove-voter",
          .summary = "Take a node's vote in the metadata quorum away",
          .positionals = {{.name = "ID", .help = "Its node.id"}},
          .flags = client_flags(),
          .examples = {{"klog cluster remove-voter 3", "Stop counting on a machine that is gone"}},
          .run = remove_quorum_voter};
}

}  // namespace klog::cmd
