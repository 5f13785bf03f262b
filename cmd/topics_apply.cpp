#include "cmd/topics_apply.h"

#include <algorithm>

#include "base/json_writer.h"
#include "base/strings.h"
#include "base/units.h"
#include "cmd/client_flags.h"
#include "cmd/output.h"
#include "cmd/topics_output.h"
#include "tools/topic_apply.h"

namespace klog::cmd {
namespace {

using tools::TopicStep;

std::string_view action_of(const TopicStep& step) {
  if (!step.exists) return "create";
  return step.partitions_before || !step.settings.empty() ? "alter" : "none";
}

// Calls `visit(name, from, to)` for each thing that the step sets. `from` is an optional of the type of `to`.
void for_each_change(const TopicStep& step, auto visit) {
  const client::NewTopic& topic = step.declared.topic;
  if (topic.partitions && (!step.exists || step.partitions_before)) {
    visit("partition_count", step.partitions_before, *topic.partitions);
  }
  if (topic.replicas && !step.exists) visit("replication_factor", std::optional<std::int16_t>{}, *topic.replicas);
  for (const auto& [name, from, to] : step.settings) visit(name, from, to);
}

void print_step_json(const TopicStep& step, bool executed) {
  std::string line;
  JsonWriter json{line};
  json.begin_object().field("name", step.declared.topic.name).field("action", action_of(step));
  json.key("changes").begin_array();
  for_each_change(step, [&](std::string_view name, const auto& from, const auto& to) {
    json.begin_object().field("name", name).field("from", from).field("to", to).end_object();
  });
  json.end_array().field("executed", executed).end_object();
  print_line(line);
}

void print_step_text(const TopicStep& step) {
  if (action_of(step) == "none") return;
  print_line(fmt::format("{} {}", action_of(step), step.declared.topic.name));
  for_each_change(step, [&](std::string_view name, const auto& from, const auto& to) {
    const std::string before = from ? fmt::format("{} -> ", *from) : step.exists ? "(default) -> " : "";
    print_line(printable(fmt::format("  {}: {}{}", name, before, to)));
  });
}

void summarize_steps(std::span<const TopicStep> steps, bool executed) {
  const auto count = [&](std::string_view action) { return std::ranges::count(steps, action, action_of); };
  if (count("none") == std::ssize(steps)) return note("The cluster matches the file.");
  note(fmt::format("{} {}created, {} altered, {} unchanged.{}", format_count(count("create"), "topic"),
                   executed ? "" : "would be ", count("alter"), count("none"),
                   executed ? "" : " Leave out --dry-run to do it."));
}

Result<int> apply_topic_file(const Arguments& args) {
  const auto topics = KLOG_TRY(tools::read_topic_file(args.all("FILE").front()));
  const client::Settings settings = KLOG_TRY(client_settings(args));
  if (std::ranges::any_of(topics, [](const tools::DeclaredTopic& each) { return each.records.has_value(); })) {
    warn("the file's records are not loaded; only `klog dev-cluster --seed` does that");
  }
  tools::AdminSession session{settings};
  const std::vector<TopicStep> steps = KLOG_TRY(tools::plan_topics(session, topics));
  const bool execute = !args.has("--dry-run");
  if (!execute && settings.read_only) warn("the profile is read-only, so the brokers have not checked these changes");
  for (const TopicStep& step : steps) {
    if (execute) KLOG_TRY(tools::take_step(session.admin, step));
    args.json() ? print_step_json(step, execute) : print_step_text(step);
    if (execute && !step.settings.empty()) warn_of_idle_settings(session.admin, step.declared.topic.name);
  }
  summarize_steps(steps, execute);
  return exit_done;
}

}  // namespace

Command topics_apply_command() {
  const std::vector<Flag> flags{{"--dry-run", "", "Only show what would change"}};
  return {.name = "apply",
          .summary = "Create, grow and configure topics until they match a file",
          .details =
              R"(The file is JSON: {"topics": [{"name": "orders", "partition_count": 6, "replication_factor": 3, )"
              R"("configs": {"retention.ms": "7d"}}]}. Only the name is required.)"
              "\nWhat the file leaves out stays as it is, so nothing is ever deleted. All of it is checked before "
              "anything changes.",
          .positionals = {{.name = "FILE", .help = "The topics as they should be; - is standard input"}},
          .flags = flags + client_flags(),
          .examples = {{"klog topics apply topics.json --dry-run", "See what a change to the file would do"},
                       {"klog topics apply topics.json", "Do it"}},
          .run = apply_topic_file};
}

}  // namespace klog::cmd
