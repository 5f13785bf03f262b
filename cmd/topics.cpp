#include <fmt/ranges.h>

#include "base/json_writer.h"
#include "base/strings.h"
#include "base/units.h"
#include "cmd/client_flags.h"
#include "cmd/cluster.h"
#include "cmd/commands.h"
#include "cmd/output.h"
#include "cmd/topics_cleaning.h"
#include "cmd/topics_output.h"
#include "tools/admin_session.h"
#include "tools/read_plan.h"

namespace klog::cmd {
namespace {

using tools::AdminSession;

// One topic's failure does not keep the others from their turn, unless the whole cluster is gone.
int for_each_topic(std::span<const std::string> names, const std::function<Status(const std::string&)>& act) {
  int status = exit_done;
  for (const std::string& name : names) {
    if (const Status done = act(name); !done) status = report(done.error());
    if (status == exit_unreachable) break;
  }
  return status;
}

void tell_of_topic(const Arguments& args, std::string_view what, const client::TopicInfo& topic) {
  if (args.json()) return print_topic_list({&topic, 1}, true);
  note(fmt::format("Topic {} {} {} and {}.", quote(topic.name), what,
                   format_count(std::ssize(topic.partitions), "partition"),
                   format_count(static_cast<std::int64_t>(tools::replication_factor(topic)), "replica")));
}

void warn_of_idle_settings(client::BlockingAdmin& admin, const std::string& topic) {
  // The topic exists by now, so failing to find out is no reason to fail the command.
  const auto names = tools::settings_without_effect(admin, topic).value_or(std::vector<std::string>{});
  for (const std::string& name : names) {
    warn(fmt::format("{} is stored for topic {}, but has no effect in this version of klog", name, quote(topic)));
  }
}

Result<int> create_topics(const Arguments& args) {
  client::NewTopic wanted;
  wanted.partitions = KLOG_TRY(args.integer<std::int32_t>("--partitions", 1));
  wanted.replicas = KLOG_TRY(args.integer<std::int16_t>("--replicas", 1));
  wanted.configs = KLOG_TRY(args.pairs("--config"));
  const client::Settings settings = KLOG_TRY(client_settings(args));
  AdminSession session{settings};
  return for_each_topic(args.all("TOPIC"), [&](const std::string& name) -> Status {
    wanted.name = name;
    Result<client::TopicInfo> topic = session.admin.create_topic(wanted);
    const bool exists = !topic && topic.error().code == ErrorCode::topic_already_exists;
    if (exists && !args.has("--if-not-exists")) {
      return fail(ErrorCode::topic_already_exists, fmt::format("topic {} already exists", quote(name)),
                  "choose another name, or pass --if-not-exists");
    }
    if (exists) topic = session.admin.describe_topic(name);
    if (!topic) return fail(topic.error());
    tell_of_topic(args, exists ? "already exists, with" : "was created with", *topic);
    if (!exists && !wanted.configs.empty()) warn_of_idle_settings(session.admin, name);
    return {};
  });
}

Result<int> list_topics(const Arguments& args) {
  const client::Settings settings = KLOG_TRY(client_settings(args));
  AdminSession session{settings};
  const std::vector<client::TopicInfo> topics = KLOG_TRY(session.admin.list_topics());
  print_topic_list(topics, args.json());
  return exit_done;
}

Result<int> describe_topics(const Arguments& args) {
  // The end of a partition is its high watermark, whatever transactions are open.
  const client::Settings settings = KLOG_TRY(client_settings(args, {.read_committed = false}));
  AdminSession session{settings};
  const bool named = args.has("TOPIC");
  std::vector<client::TopicInfo> topics;
  if (!named) topics = KLOG_TRY(session.admin.list_topics());
  const int status = for_each_topic(args.all("TOPIC"), [&](const std::string& name) -> Status {
    const std::vector<client::TopicInfo> found = KLOG_TRY(tools::find_topics(session.admin, {&name, 1}));
    if (std::ranges::count(topics, name, &client::TopicInfo::name) == 0) topics.push_back(found.front());
    return {};
  });
  if (args.has("--under-replicated")) tools::keep_under_replicated(topics);

  for (const client::TopicInfo& topic : topics) {
    const Result<tools::TopicReport> found = tools::report_topic(session.admin, topic);
    if (!found && !named && found.error().code == ErrorCode::unknown_topic_or_partition) continue;  // Just deleted.
    if (!found) return fail(found.error());
    if (found->offsets_error)
      warn(fmt::format("the offsets of {} are unknown: {}", quote(topic.name), *found->offsets_error));
    if (!args.json() && &topic != &topics.front()) print("\n");
    print_topic_report(topic, *found, args.json());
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
  // Settings go first, since growth cannot be taken back; but not if the growth is bound to fail.
  client::TopicInfo topic = KLOG_TRY(session.admin.describe_topic(name));
  if (!changes.empty() && (!partitions || *partitions > std::ssize(topic.partitions))) {
    KLOG_TRY(session.admin.alter_settings(name, changes));
    note(fmt::format("Topic {} has its new settings.", quote(name)));
    if (args.has("--config")) warn_of_idle_settings(session.admin, name);
  }
  if (partitions) topic = KLOG_TRY(session.admin.grow_topic(name, *partitions));
  if (partitions || args.json()) tell_of_topic(args, "now has", topic);
  return exit_done;
}

Result<int> delete_topics(const Arguments& args) {
  const client::Settings settings = KLOG_TRY(client_settings(args));
  if (!args.has("--yes") && !is_dev_cluster(settings.bootstrap)) {
    KLOG_TRY(confirm(fmt::format("Delete '{}', with all records, from the cluster at {}?",
                                 fmt::join(args.all("TOPIC"), "', '"), fmt::join(settings.bootstrap, ","))));
  }
  AdminSession session{settings};
  return for_each_topic(args.all("TOPIC"), [&](const std::string& name) -> Status {
    const Status deleted = session.admin.delete_topic(name);
    const bool excused =
        !deleted && deleted.error().code == ErrorCode::unknown_topic_or_partition && args.has("--if-exists");
    if (!deleted && !excused) return deleted;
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
      {"-c,--config", "KEY=VALUE", "A setting of the topic", true},
      {"--if-not-exists", "", "Leave a topic that exists as it is, and succeed"},
  };
  return {.name = "create",
          .summary = "Create topics",
          .positionals = topic_arguments("Their names", Arity::one_or_more),
          .flags = flags + client_flags(),
          .examples = {{"klog topics create orders -p 6 -r 3 -c min.insync.replicas=2", "Create a replicated topic"}},
          .run = create_topics};
}

Command topics_describe_command() {
  const std::vector<Flag> flags{
      {"--under-replicated,--under-replicated-partitions", "",
       "Show only partitions with a replica that is not in sync"},
  };
  return {.name = "describe",
          .summary = "Show the settings of topics, and the leaders, replicas and offsets of their partitions",
          .positionals = topic_arguments("The topics to show (default: all)", Arity::any),
          .flags = flags + client_flags(),
          .examples = {{"klog topics describe --under-replicated", "See what a lost broker has left exposed"}},
          .run = describe_topics};
}

Command topics_alter_command() {
  const std::vector<Flag> flags{{"-p,--partitions", "N", "The new number of partitions, which can only grow"}};
  return {.name = "alter",
          .summary = "Change the settings of a topic, or add partitions to it",
          .details =
              "When a topic grows, records stay where they are, so a key's later records may go to another partition "
              "than its earlier ones.",
          .positionals = topic_arguments("The topic to change", Arity::one),
          .flags = flags + setting_change_flags() + client_flags(),
          .examples = {{"klog topics alter orders -p 12", "Grow a topic to 12 partitions"},
                       {"klog topics alter orders -c retention.ms=3600000", "Keep its records for an hour"}},
          .run = alter_topic};
}

Command topics_delete_command() {
  const std::vector<Flag> flags{
      {"-y,--yes", "", "Do not ask first"},
      {"--if-exists", "", "Succeed if a topic does not exist"},
  };
  return {.name = "delete",
          .summary = "Delete topics and all their records",
          .details = "On a terminal it asks first, unless the cluster is a dev cluster.",
          .positionals = topic_arguments("Their names", Arity::one_or_more),
          .flags = flags + client_flags(),
          .run = delete_topics};
}

}  // namespace

Command topics_command() {
  return {.name = "topics",
          .summary = "Create, inspect, grow and delete topics",
          .examples = {{"klog topics create orders -p 6", "Create a topic with 6 partitions"},
                       {"klog topics --describe --topic orders", "The spelling of Kafka's script works too"}},
          .subcommands = {{.name = "list", .summary = "List the topics", .flags = client_flags(), .run = list_topics},
                          topics_describe_command(),
                          topics_create_command(),
                          topics_alter_command(),
                          topics_trim_command(),
                          topics_compact_command(),
                          topics_delete_command()},
          .default_subcommand = "list",
          .subcommands_as_flags = true};
}

}  // namespace klog::cmd
