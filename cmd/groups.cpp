#include "cmd/groups.h"

#include <algorithm>
#include <functional>
#include <set>

#include <fmt/ranges.h>

#include "base/json_writer.h"
#include "base/strings.h"
#include "base/units.h"
#include "cmd/client_flags.h"
#include "cmd/commands.h"
#include "cmd/output.h"
#include "tools/suggestions.h"

namespace klog::cmd {
namespace {

Status confirm_loss(const Arguments& args, const client::Settings& settings, std::string_view what) {
  return confirm_on_cluster(args, settings, fmt::format("Delete {} from", what));
}

// Kafka spells a state "PreparingRebalance" in its answers, and takes "preparing_rebalance" too.
Result<std::set<std::string>> parse_group_states(std::string_view list) {
  const std::vector<std::string_view> known{
      "Stable", "Empty", "PreparingRebalance", "CompletingRebalance", "Assigning", "Reconciling", "Dead"};
  std::set<std::string> states;
  for (const std::string_view state : split_list(list)) {
    if (std::ranges::count(known, fold_word(state), fold_word) == 0) {
      return usage_error(fmt::format("{} is no state of a group", quote(state)),
                         fmt::format("give any of {}", fmt::join(known, ", ")));
    }
    states.insert(fold_word(state));
  }
  return states;
}

Result<int> list_groups(const Arguments& args) {
  const auto states = KLOG_TRY(args.parsed("STATE", parse_group_states));
  const auto protocol =
      KLOG_TRY(args.choice<std::string_view>("--type", {{"classic", "classic"}, {"consumer", "consumer"}}));
  const client::Settings settings = KLOG_TRY(client_settings(args));
  tools::AdminSession session{settings};
  std::vector<client::GroupListing> groups = KLOG_TRY(session.admin.list_groups());
  std::erase_if(groups, [&](const client::GroupListing& group) {
    return (states && !states->contains(fold_word(group.state))) || (protocol && group.protocol != *protocol);
  });
  print_group_list(groups, args.json());
  return exit_done;
}

Result<int> describe_groups(const Arguments& args) {
  KLOG_TRY(check_groups_are_named(args));
  const bool all = args.has("--all-groups");
  const client::Settings settings = KLOG_TRY(client_settings(args));
  tools::AdminSession session{settings};
  const std::vector<std::string> names = KLOG_TRY(named_groups(session.admin, args));
  const bool chosen = args.has("--members") || args.has("--offsets") || args.has("--state");
  const GroupSections sections{.members = !chosen || args.has("--members") || args.has("--verbose"),
                               .offsets = !chosen || args.has("--offsets")};
  if (all) end_on_closed_pipe();
  bool first = true;
  return for_each_name(names, [&](const std::string& name) -> Status {
    const Result<tools::GroupReport> found = tools::report_group(session, name);
    if (!found && all && found.error().code == ErrorCode::group_id_not_found) return {};  // Just deleted.
    if (!found) return fail(tools::with_nearest_group(session.admin, name, found.error()));
    if (found->lag_error) warn(fmt::format("the lag of {} is unknown: {}", quote(name), *found->lag_error));
    if (!std::exchange(first, false) && !args.json()) print("\n");
    print_group_report(*found, sections, args.json());
    return {};
  });
}

Result<int> delete_groups(const Arguments& args) {
  KLOG_TRY(check_groups_are_named(args));
  const client::Settings settings = KLOG_TRY(client_settings(args));
  tools::AdminSession session{settings};
  const std::vector<std::string> names = KLOG_TRY(named_groups(session.admin, args));
  if (names.empty()) return exit_done;
  KLOG_TRY(confirm_loss(args, settings, fmt::format("'{}', with all offsets,", fmt::join(names, "', '"))));
  return for_each_name(names, [&](const std::string& name) -> Status {
    const Status deleted = session.admin.delete_group(name);
    const bool excused = !deleted && deleted.error().code == ErrorCode::group_id_not_found && args.has("--if-exists");
    if (!deleted && !excused) return fail(tools::with_nearest_group(session.admin, name, deleted.error()));
    std::string line;
    JsonWriter{line}.begin_object().field("group", name).field("deleted", !excused).end_object();
    if (args.json()) print_line(line);
    note(fmt::format("Group {} {}.", quote(name), excused ? "does not exist" : "was deleted"));
    return {};
  });
}

Result<int> delete_group_offsets(const Arguments& args) {
  if (!args.has("--topic")) return usage_error("there is no topic to forget", "name one with --topic");
  const client::Settings settings = KLOG_TRY(client_settings(args));
  const std::string& group = args.all("GROUP").front();
  KLOG_TRY(confirm_loss(args, settings,
                        fmt::format("the offsets of '{}' in '{}'", group, fmt::join(args.all("--topic"), "', '"))));
  tools::AdminSession session{settings};
  const std::vector<TopicPartition> partitions = KLOG_TRY(tools::find_partitions(session.admin, args.all("--topic")));
  const Result<client::GroupPositions> before = tools::export_positions(session.admin, group, partitions);
  if (!before) return fail(tools::with_nearest_group(session.admin, group, before.error()));
  KLOG_TRY(session.admin.delete_group_positions(group, partitions));
  for (const auto& [name, offset] : *before) {
    std::string line;
    JsonWriter json{line};
    json.begin_object().field("group", group).field("topic", name.topic).field("partition", name.partition);
    json.field("committed", offset).field("deleted", true).end_object();
    if (args.json()) print_line(line);
  }
  note(fmt::format("Group {} has forgotten {}.", quote(group), format_count(std::ssize(*before), "offset")));
  return exit_done;
}

Result<int> wait_for_group(const Arguments& args) {
  client::Settings settings = KLOG_TRY(client_settings(args));
  tools::CatchUp goal{.group = args.all("GROUP").front(), .timeout = settings.timeout};
  const std::optional<std::int64_t> lag = KLOG_TRY(args.integer<std::int64_t>("--lag"));
  goal.lag = lag.value_or(0);
  settings.timeout = std::max<Duration>(settings.timeout, 5s);  // Even the shortest wait gets one good look.
  tools::AdminSession session{settings};
  goal.partitions = KLOG_TRY(tools::find_partitions(session.admin, args.all("--topic")));
  const tools::CatchUpOutcome outcome = KLOG_TRY(tools::await_catch_up(session, goal));

  std::string line;
  JsonWriter{line}
      .begin_object()
      .field("group", goal.group)
      .field("caught_up", outcome.caught_up)
      .field("lag", outcome.lag)
      .end_object();
  if (args.json()) print_line(line);
  if (outcome.caught_up) {
    note(fmt::format("Group {} has caught up.", quote(goal.group)));
    return exit_done;
  }
  const std::string state =
      outcome.lag ? fmt::format("is {} behind", format_count(*outcome.lag, "record")) : "has committed nothing";
  Error late{ErrorCode::group_id_not_found,
             fmt::format("after {}, group {} {}", format_duration(goal.timeout), quote(goal.group), state),
             "see `klog groups describe`, or raise --timeout"};
  if (!outcome.lag) late = tools::with_nearest_group(session.admin, goal.group, late);
  report({ErrorCode::request_timed_out, late.cause, late.fix});
  return exit_problem_found;
}

Command groups_list_command() {
  const std::vector<Flag> flags{{"--type", "classic|consumer", "Only groups of this protocol"},
                                {"--state", "", "May stand before STATE, as in Kafka's script"}};
  return {.name = "list",
          .summary = "List the groups",
          .positionals = {{.name = "STATE",
                           .help = "Only groups in these states, such as stable,empty",
                           .arity = Arity::optional}},
          .flags = flags + client_flags(),
          .examples = {{"klog groups list empty", "Find groups that nobody runs"}},
          .run = list_groups};
}

Command groups_describe_command() {
  const std::vector<Flag> flags{
      {"--all-groups", "", "Show every group"},
      {"--members", "", "Of the two tables, show the members"},
      {"--offsets", "", "Of the two tables, show the offsets"},
      {"--state", "", "Show the state, without the two tables"},
      {"--verbose", "", "Also show the members with their partitions, whichever table is chosen"}};
  return {.name = "describe",
          .summary = "Show the members of groups, their offsets and their lag",
          .details =
              "Lag counts the records that a consumer would still get, not offsets. Where there are too many to read, "
              "it is an upper bound, marked with ~.",
          .positionals = group_arguments("The groups to show", Arity::any),
          .flags = flags + client_flags(),
          .examples = {{"klog groups describe billing", "See who reads what, and how far behind"},
                       {"klog groups describe --all-groups --json | jq '{group, lag}'", "Print the lag of each group"}},
          .run = describe_groups};
}

Command groups_delete_command() {
  const std::vector<Flag> flags{
      yes_flag,
      {"--if-exists", "", "Succeed if a group does not exist"},
      {"--all-groups", "", "Delete every group that has no members, and fail for the others"}};
  return {.name = "delete",
          .summary = "Delete groups that have no members, with their offsets",
          .positionals = group_arguments("Their names", Arity::any),
          .flags = flags + client_flags(),
          .examples = {{"klog groups delete old-billing", "Forget a service that is gone"}},
          .run = delete_groups};
}

Command groups_delete_offsets_command() {
  const std::vector<Flag> flags{{"--topic", "TOPIC[:0,3]", "The partitions to forget", true}, yes_flag};
  return {.name = "delete-offsets",
          .summary = "Delete a group's offsets in topics that it no longer reads",
          .positionals = group_arguments("Its name", Arity::one),
          .flags = flags + client_flags(),
          .examples = {{"klog groups delete-offsets billing --topic refunds", "Stop a topic from counting as lag"}},
          .run = delete_group_offsets};
}

Command groups_wait_command() {
  const std::vector<Flag> flags{
      {"--topic", "TOPIC[:0,3]", "The partitions that count (default: all of the group's topics)", true},
      {"--lag", "N", "How many records may be left, in all (default: 0)"}};
  return {.name = "wait",
          .summary = "Wait until a group has committed all that its topics hold now",
          .details =
              "It exits with 4 if --timeout passes first. A group without commits has not caught up. Records behind an "
              "open transaction are not waited for.",
          .positionals = group_arguments("Its name", Arity::one),
          .flags = flags + client_flags(),
          .examples = {{"klog groups wait billing --topic orders --timeout 1m",
                        "In a test, wait for the service under it"}},
          .run = wait_for_group};
}

}  // namespace

Status check_groups_are_named(const Arguments& args) {
  if (args.has("--all-groups") != args.has("GROUP")) return {};
  return usage_error("which groups are meant is not clear", "give their names, or else --all-groups");
}

Result<std::vector<std::string>> named_groups(client::BlockingAdmin& admin, const Arguments& args) {
  std::vector<std::string> names = args.all("GROUP");
  if (!args.has("--all-groups")) return names;
  const std::vector<client::GroupListing> groups = KLOG_TRY(admin.list_groups());
  for (const client::GroupListing& group : groups) names.push_back(group.name);
  return names;
}

Command groups_command() {
  Command kafka_reset = groups_reset_command();
  kafka_reset.name = "reset-offsets";
  kafka_reset.summary = "The same as reset, as Kafka's script spells it";
  return {
      .name = "groups",
      .summary = "Inspect consumer groups, wait for them, and move or delete their offsets",
      .examples = {{"klog groups describe billing", "See who reads what, and how far behind"},
                   {"klog groups --describe --group billing", "The spelling of Kafka's script works too"}},
      .subcommands = {groups_list_command(), groups_describe_command(), groups_wait_command(), groups_reset_command(),
                      std::move(kafka_reset), groups_delete_command(), groups_delete_offsets_command()},
      .default_subcommand = "list",
      .subcommands_as_flags = true};
}

}  // namespace klog::cmd
