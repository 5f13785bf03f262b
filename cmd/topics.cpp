#include <fmt/ranges.h>

#include "base/json_writer.h"
#include "base/strings.h"
#include "base/units.h"
#include "cmd/client_flags.h"
#include "cmd/commands.h"
#include "cmd/output.h"
#include "cmd/setting_flags.h"
#include "cmd/topics_apply.h"
#include "cmd/topics_cleaning.h"
#include "cmd/topics_output.h"
#include "tools/admin_session.h"
#include "tools/read_plan.h"
#include "tools/suggestions.h"

namespace klog::cmd {
namespace {

using tools::AdminSession;

void tell_of_topic(const Arguments& args, std::string_view what, const client::TopicInfo& topic) {
  if (args.json()) return print_topic_list({&topic, 1}, true);
  note(fmt::format("Topic {} {} {} and {}.", quote(topic.name), what,
                   format_count(std::ssize(topic.partitions), "partition"),
                   format_count(static_cast<std::int64_t>(tools::replication_factor(topic)), "replica")));
}

// "1:2,2:3" is two partitions, with their replicas.
Result<std::vector<std::vector<NodeId>>> parse_placement(std::string_view word) {
  const auto refuse = [&] {
    return usage_error(fmt::format("{} does not place replicas", quote(word)),
                       "give the brokers of each partition, as in 1:2,2:3,3:1");
  };
  std::vector<std::vector<NodeId>> placement;
  for (const std::string_view partition : split_list(word)) {
    std::vector<NodeId>& replicas = placement.emplace_back();
    for (const std::string_view broker : split_list(partition, ':')) {
      const auto id = parse_integer<std::int32_t>(broker);
      if (!id || *id < 0) return refuse();
      replicas.push_back(NodeId{*id});
    }
  }
  if (placement.empty()) return refuse();
  return placement;
}

Result<client::NewTopic> topic_to_create(const Arguments& args) {
  KLOG_TRY(args.at_most_one_of({"--replica-assignment", "--partitions"}));
  KLOG_TRY(args.at_most_one_of({"--replica-assignment", "--replicas"}));
  client::NewTopic wanted;
  wanted.partitions = KLOG_TRY(args.integer<std::int32_t>("--partitions", 1));
  wanted.replicas = KLOG_TRY(args.integer<std::int16_t>("--replicas", 1));
  wanted.configs = KLOG_TRY(setting_pairs(args, "--config"));
  const auto placement = KLOG_TRY(args.parsed("--replica-assignment", parse_placement));
  if (placement) wanted.placement = *placement;
  return wanted;
}

bool is_excused_absence(const Arguments& args, const Error& error) {
  return error.code == ErrorCode::unknown_topic_or_partition && args.has("--if-exists");
}

Result<int> create_topics(const Arguments& args) {
  client::NewTopic wanted = KLOG_TRY(topic_to_create(args));
  std::vector<client::SettingChange> given;
  for (const auto& [name, value] : wanted.configs) given.push_back({name, value});
  const client::Settings settings = KLOG_TRY(client_settings(args));
  AdminSession session{settings};
  return for_each_name(args.all("TOPIC"), [&](const std::string& name) -> Status {
    wanted.name = name;
    Result<client::TopicInfo> topic = session.admin.create_topic(wanted);
    const bool exists = !topic && topic.error().code == ErrorCode::topic_already_exists;
    if (exists && !args.has("--if-not-exists")) {
      return fail(ErrorCode::topic_already_exists, fmt::format("topic {} already exists", quote(name)),
                  "choose another name, or pass --if-not-exists");
    }
    if (exists) topic = session.admin.describe_topic(name);
    if (!topic) return fail(tools::with_nearest_names(session.admin, name, topic.error(), given));
    tell_of_topic(args, exists ? "already exists, with" : "was created with", *topic);
    if (!exists && !wanted.configs.empty()) warn_of_idle_settings(session.admin, name);
    return {};
  });
}

Result<std::vector<client::TopicInfo>> all_topics(client::BlockingAdmin& admin, const Arguments& args) {
  std::vector<client::TopicInfo> topics = KLOG_TRY(admin.list_topics());
  if (args.has("--exclude-internal")) std::erase_if(topics, std::mem_fn(&client::TopicInfo::internal));
  return topics;
}

Result<int> list_topics(const Arguments& args) {
  const auto matches = KLOG_TRY(tools::topic_matcher(args.all("REGEX")));
  const client::Settings settings = KLOG_TRY(client_settings(args));
  AdminSession session{settings};
  std::vector<client::TopicInfo> topics = KLOG_TRY(all_topics(session.admin, args));
  if (args.has("REGEX")) std::erase_if(topics, [&](const client::TopicInfo& topic) { return !matches(topic.name); });
  print_topic_list(topics, args.json());
  return exit_done;
}

// Nothing if the flags leave nothing of the topic to show.
Result<std::optional<tools::TopicReport>> filtered_report(client::BlockingAdmin& admin, client::TopicInfo topic,
                                                          const Arguments& args) {
  const tools::PartitionFilter filter{.under_replicated = args.has("--under-replicated"),
                                      .unavailable = args.has("--unavailable-partitions"),
                                      .under_min_isr = args.has("--under-min-isr-partitions"),
                                      .at_min_isr = args.has("--at-min-isr-partitions")};
  KLOG_TRY(tools::keep_partitions(admin, topic, filter));
  if (filter.narrows() && topic.partitions.empty()) return std::nullopt;
  tools::TopicReport found = KLOG_TRY(tools::report_topic(admin, topic));
  if (args.has("--topics-with-overrides") && found.configs.empty()) return std::nullopt;
  return found;
}

Result<int> describe_topics(const Arguments& args) {
  // The end of a partition is its high watermark, whatever transactions are open.
  const client::Settings settings = KLOG_TRY(client_settings(args, {.read_committed = false}));
  AdminSession session{settings};
  const bool named = args.has("TOPIC");
  std::vector<client::TopicInfo> topics;
  if (!named) topics = KLOG_TRY(all_topics(session.admin, args));
  const int status = for_each_name(args.all("TOPIC"), [&](const std::string& name) -> Status {
    if (name.find_first_of("*+?[(|") != std::string::npos) {
      return usage_error(fmt::format("{} is a pattern, not a name", quote(name)),
                         "'klog topics list' takes one, and prints the names");
    }
    const Result<std::vector<client::TopicInfo>> found = tools::find_topics(session.admin, {&name, 1});
    if (!found) return is_excused_absence(args, found.error()) ? Status{} : fail(found.error());
    if (std::ranges::count(topics, name, &client::TopicInfo::name) == 0) topics.push_back(found->front());
    return {};
  });

  bool first = true;
  if (status == exit_done) end_on_closed_pipe();
  for (const client::TopicInfo& topic : topics) {
    const auto found = filtered_report(session.admin, topic, args);
    if (!found && !named && found.error().code == ErrorCode::unknown_topic_or_partition) continue;  // Just deleted.
    if (!found) return fail(found.error());
    if (!*found) continue;
    if (const auto& error = (*found)->offsets_error) {
      warn(fmt::format("the offsets of {} are unknown: {}", quote(topic.name), *error));
    }
    if (!std::exchange(first, false) && !args.json()) print("\n");
    print_topic_report(topic, **found, args.json());
  }
  return status;
}

Result<int> alter_topic(const Arguments& args) {
  const std::optional<std::int32_t> partitions = KLOG_TRY(args.integer<std::int32_t>("--partitions", 1));
  const std::vector<client::SettingChange> changes = KLOG_TRY(setting_changes(args));
  if (!partitions && changes.empty()) {
    return usage_error("there is nothing to change",
                       "give the new number of partitions with -p, or settings with -c or --delete-config");
  }
  const client::Settings settings = KLOG_TRY(client_settings(args));
  AdminSession session{settings};
  const std::string& name = args.all("TOPIC").front();
  const Result<std::vector<client::TopicInfo>> found = tools::find_topics(session.admin, {&name, 1});
  if (!found) return is_excused_absence(args, found.error()) ? Result<int>{exit_done} : fail(found.error());
  client::TopicInfo topic = found->front();
  // Settings go first, since growth cannot be taken back; but not if the growth is bound to fail.
  if (!changes.empty() && (!partitions || *partitions > std::ssize(topic.partitions))) {
    const Status altered = session.admin.alter_settings(name, changes);
    if (!altered) return fail(tools::with_nearest_names(session.admin, name, altered.error(), changes));
    note(fmt::format("Topic {} has its new settings.", quote(name)));
    if (args.has("--config")) warn_of_idle_settings(session.admin, name);
  }
  if (partitions) topic = KLOG_TRY(session.admin.grow_topic(name, *partitions));
  if (partitions || args.json()) tell_of_topic(args, "now has", topic);
  return exit_done;
}

Result<int> delete_topics(const Arguments& args) {
  const client::Settings settings = KLOG_TRY(client_settings(args));
  KLOG_TRY(confirm_on_cluster(
      args, settings, fmt::format("Delete '{}', with all records, from", fmt::join(args.all("TOPIC"), "', '"))));
  AdminSession session{settings};
  return for_each_name(args.all("TOPIC"), [&](const std::string& name) -> Status {
    const Status deleted = session.admin.delete_topic(name);
    const bool excused = !deleted && is_excused_absence(args, deleted.error());
    if (!deleted && !excused) return fail(tools::with_nearest_names(session.admin, name, deleted.error()));
    if (args.json()) {
      std::string line;
      JsonWriter{line}.begin_object().field("name", name).field("deleted", !excused).end_object();
      print_line(line);
    } else {
      note(fmt::format("Topic {} {}.", quote(name), excused ? "does not exist" : "was deleted"));
    }
    return {};
  });
}

std::vector<Positional> topic_arguments(std::string_view help, Arity arity) {
  return {{.name = "TOPIC", .help = help, .arity = arity, .flag = "--topic"}};
}

Command topics_create_command() {
  const std::vector<Flag> flags{
      {"-p,--partitions", "N", "How many partitions (default: the brokers' num.partitions)"},
      {"-r,--replicas,--replication-factor", "N",
       "How many copies of each (default: the brokers' default.replication.factor)"},
      {"-c,--config", "KEY=VALUE", "A setting of the topic; a duration or size may have a unit, as in 7d or 1GiB",
       true},
      {"--replica-assignment", "1:2,2:3,...", "In place of -p and -r: the brokers of each partition, its leader first"},
      {"--if-not-exists", "", "Leave a topic that exists as it is, and succeed"},
  };
  return {
      .name = "create",
      .summary = "Create topics",
      .positionals = topic_arguments("Their names", Arity::one_or_more),
      .flags = flags + client_flags(),
      .examples = {{"klog topics create orders -p 6 -r 3 -c min.insync.replicas=2", "Create a replicated topic"},
                   {"klog topics create clicks -c retention.ms=7d -c segment.bytes=256MiB", "Keep a week of records"}},
      .run = create_topics};
}

constexpr Flag exclude_internal_flag{"--exclude-internal", "", "Leave out the brokers' own topics"};
constexpr Flag if_topic_exists_flag{"--if-exists", "", "Succeed if a topic does not exist"};

Command topics_list_command() {
  return {.name = "list",
          .summary = "List the topics",
          .positionals = {{.name = "REGEX",
                           .help = "Only those whose whole name matches one of these",
                           .arity = Arity::any,
                           .flag = "--topic"}},
          .flags = std::vector{exclude_internal_flag} + client_flags(),
          .examples = {{"klog topics list 'orders.*'", "List the topics that begin with orders"},
                       {"klog topics list --json | jq -r .name", "Print only their names"}},
          .run = list_topics};
}

Command topics_describe_command() {
  const std::vector<Flag> flags{
      {"--under-replicated,--under-replicated-partitions", "",
       "Show only partitions with a replica that is not in sync"},
      {"--unavailable-partitions", "", "Show only partitions without a leader"},
      {"--under-min-isr-partitions", "", "Show only partitions with fewer replicas in sync than min.insync.replicas"},
      {"--at-min-isr-partitions", "", "Show only partitions with just min.insync.replicas in sync"},
      {"--topics-with-overrides", "", "Show only topics that have settings of their own"},
      exclude_internal_flag,
      if_topic_exists_flag,
  };
  return {.name = "describe",
          .summary = "Show the settings of topics, and the leaders, replicas and offsets of their partitions",
          .positionals = topic_arguments("The topics to show (default: all)", Arity::any),
          .flags = flags + client_flags(),
          .examples = {{"klog topics describe orders", "See where its partitions are, and how far they reach"},
                       {"klog topics describe --under-replicated", "See what a lost broker has left exposed"}},
          .run = describe_topics};
}

Command topics_alter_command() {
  const std::vector<Flag> flags{{"-p,--partitions", "N", "The new number of partitions, which can only grow"},
                                if_topic_exists_flag};
  return {.name = "alter",
          .summary = "Change the settings of a topic, or add partitions to it",
          .details =
              "When a topic grows, records stay where they are, so a key's later records may go to another partition "
              "than its earlier ones.",
          .positionals = topic_arguments("The topic to change", Arity::one),
          .flags = flags + setting_change_flags() + client_flags(),
          .examples = {{"klog topics alter orders -p 12", "Grow a topic to 12 partitions"},
                       {"klog topics alter orders -c retention.ms=1h", "Keep its records for an hour"}},
          .run = alter_topic};
}

Command topics_delete_command() {
  const std::vector<Flag> flags{
      yes_flag,
      if_topic_exists_flag,
  };
  return {.name = "delete",
          .summary = "Delete topics and all their records",
          .details = "On a terminal it asks first, unless the cluster is a dev cluster.",
          .positionals = topic_arguments("Their names", Arity::one_or_more),
          .flags = flags + client_flags(),
          .examples = {{"klog topics delete scratch --if-exists --yes", "Tidy up in a script"}},
          .run = delete_topics};
}

}  // namespace

Command topics_command() {
  return {
      .name = "topics",
      .summary = "Create, inspect, grow and delete topics",
      .examples = {{"klog topics create orders -p 6", "Create a topic with 6 partitions"},
                   {"klog topics --describe --topic orders", "The spelling of Kafka's script works too"}},
      .subcommands = {topics_list_command(), topics_describe_command(), topics_create_command(), topics_alter_command(),
                      topics_apply_command(), topics_trim_command(), topics_compact_command(), topics_delete_command()},
      .default_subcommand = "list",
      .subcommands_as_flags = true};
}

}  // namespace klog::cmd
