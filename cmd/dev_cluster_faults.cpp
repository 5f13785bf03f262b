// The verbs of `klog dev-cluster` that break brokers and bring them back.
#include <algorithm>

#include "base/strings.h"
#include "broker/dispatch.h"
#include "cmd/dev_cluster.h"
#include "cmd/output.h"
#include "devcluster/description.h"
#include "devcluster/failure_names.h"
#include "devcluster/faults.h"
#include "metadata/topic_name.h"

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

std::vector<std::string_view> dev_target_names() {
  return {"ID", "--all", "--controller", "--leader-of", "--coordinator-of"};
}

Result<devcluster::Target> dev_target(const Arguments& args) {
  KLOG_TRY(args.at_most_one_of(dev_target_names()));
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

int print_dev_effect(const Arguments& args, const devcluster::Effect& effect) {
  for (const NodeId id : effect.hit) {
    std::string line;
    JsonWriter json{line};
    if (args.json()) devcluster::write_broker(json, effect.status, id);
    print_line(args.json() ? line : fmt::format("{}", id));
  }
  for (const std::string& warning : effect.warnings) warn(warning);
  return exit_done;
}

using DevAct = std::function<Result<devcluster::Effect>(const devcluster::Home&, const std::vector<NodeId>&)>;

Result<int> dev_act_on(const Arguments& args, const devcluster::Target& target, const DevAct& act) {
  const devcluster::Home home = KLOG_TRY(dev_home(args));
  const std::vector<NodeId> ids = KLOG_TRY(devcluster::resolve_target(home, target));
  const devcluster::Effect effect = KLOG_TRY(act(home, ids));
  return print_dev_effect(args, effect);
}

template <auto act>
Result<int> dev_fault(const Arguments& args) {
  const devcluster::Target target = KLOG_TRY(dev_target(args));
  return dev_act_on(args, target, act);
}

// For a fault that only a running broker can have. --all passes over the others, but one that is named must get it.
Result<int> dev_impair(const Arguments& args, const devcluster::Target& target, const DevAct& act) {
  return dev_act_on(args, target,
                    [&](const devcluster::Home& home, const std::vector<NodeId>& ids) -> Result<devcluster::Effect> {
                      if (!std::holds_alternative<devcluster::AllBrokers>(target))
                        KLOG_TRY(devcluster::check_running(home, ids));
                      return act(home, ids);
                    });
}

template <auto act>
Result<int> dev_impairment(const Arguments& args) {
  const devcluster::Target target = KLOG_TRY(dev_target(args));
  return dev_impair(args, target, act);
}

Result<int> dev_slow(const Arguments& args) {
  const devcluster::Target target = KLOG_TRY(dev_target(args));
  const std::optional<Duration> delay = KLOG_TRY(args.duration("--by"));
  if (!delay) return usage_error("--by is missing", "say how slow, as in --by 200ms");
  if (*delay < 1ms || *delay > 1h) return usage_error("--by must be from 1ms to 1h", "'heal' takes a delay away");
  return dev_impair(args, target, [&](const devcluster::Home& home, const std::vector<NodeId>& ids) {
    return devcluster::slow_brokers(home, ids, *delay);
  });
}

Result<int> dev_heal(const Arguments& args) {
  const bool has_target =
      std::ranges::any_of(dev_target_names(), [&](std::string_view name) { return args.has(name); });
  const devcluster::Target target = KLOG_TRY(has_target ? dev_target(args) : devcluster::AllBrokers{});
  return dev_act_on(args, target, devcluster::heal_brokers);
}

Result<devcluster::FailureRule> dev_failure_rule(const Arguments& args) {
  const protocol::Api api = KLOG_TRY(devcluster::parse_request_name(*args.text("REQUEST")));
  devcluster::FailureRule rule{.api_key = api.key, .topic = args.text("--topic")};
  KLOG_TRY(args.at_most_one_of({"--error", "--drop-response"}));
  rule.error = KLOG_TRY(args.parsed("--error", devcluster::parse_error_name));
  if (!rule.error && !args.has("--drop-response"))
    return usage_error("nothing says how the request is to fail", "give --error NAME or --drop-response");
  rule.remaining = KLOG_TRY(args.integer<std::int64_t>("--count", 1));
  if (!rule.topic) return rule;
  if (!broker::can_fail_by_topic(api))
    return usage_error(fmt::format("{} cannot fail for one topic alone", api.name), "drop --topic");
  if (const Status valid = metadata::validate_topic_name(*rule.topic); !valid)
    return usage_error("--topic: " + valid.error().cause, valid.error().fix);
  return rule;
}

Result<int> dev_fail(const Arguments& args) {
  const devcluster::Home home = KLOG_TRY(dev_home(args));
  const devcluster::FailureRule rule = KLOG_TRY(dev_failure_rule(args));
  const devcluster::Effect effect = KLOG_TRY(devcluster::fail_requests(home, rule));
  return print_dev_effect(args, effect);
}

Command dev_fail_command() {
  return {
      .name = "fail",
      .summary = "Make requests of one kind get an error, or lose their response",
      .details = "It holds on every broker, until 'heal' or until --count requests have failed.",
      .positionals = {{.name = "REQUEST", .help = "Its name in Kafka's protocol, such as Produce or OffsetCommit"}},
      .flags = {{"--topic", "TOPIC", "Only where the request names this topic"},
                {"--error", "NAME", "Answer with this error, such as NOT_ENOUGH_REPLICAS; the request has no effect"},
                {"--drop-response", "", "Let the request take effect, then close the connection without an answer"},
                {"--count", "N", "How many requests fail, on all brokers together (default: no limit)"},
                dev_name_flag()},
      .examples = {{"klog dev-cluster fail Produce --topic orders --error NOT_ENOUGH_REPLICAS --count 3",
                    "Make a producer retry"},
                   {"klog dev-cluster fail EndTxn --drop-response --count 1", "Leave a commit's outcome unknown"}},
      .run = dev_fail};
}

Command with_dev_target(Command command) {
  command.positionals = {{.name = "ID", .help = "Brokers by id", .arity = Arity::any}};
  command.flags =
      command.flags +
      std::vector<Flag>{{"--all", "", "Every broker"},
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
                       .run = dev_fault<devcluster::restart_brokers>}),
      with_dev_target(
          {.name = "pause",
           .summary = "Freeze brokers with SIGSTOP, as a long garbage collection would",
           .details = "Their connections stay open and nothing answers, until 'resume' or 'heal'.",
           .examples = {{"klog dev-cluster pause --coordinator-of billing", "Freeze a group's coordinator"}},
           .run = dev_impairment<devcluster::pause_brokers>}),
      with_dev_target({.name = "resume",
                       .summary = "Let paused brokers run again",
                       .details = "Prints their ids once they serve clients and have caught up.",
                       .examples = {{"klog dev-cluster resume --all", "Wake every broker that is paused"}},
                       .run = dev_fault<devcluster::resume_brokers>}),
      with_dev_target(
          {.name = "isolate",
           .summary = "Cut brokers off from all others, while clients still reach them",
           .details = "It lasts until 'heal', or until the broker's process ends.",
           .examples = {{"klog dev-cluster isolate --leader-of orders:0", "Strand a leader with its clients"}},
           .run = dev_impairment<devcluster::isolate_brokers>}),
      with_dev_target({.name = "slow",
                       .summary = "Delay all that brokers send, to clients and to each other",
                       .details = "It lasts until 'heal', or until the broker's process ends.",
                       .flags = {{"--by", "DURATION", "The delay, such as 200ms (required)"}},
                       .examples = {{"klog dev-cluster slow 2 --by 200ms", "Put broker 2 on a far continent"}},
                       .run = dev_slow}),
      with_dev_target(
          {.name = "power-cut",
           .summary = "Kill brokers, and discard all that they had not synced to disk",
           .details = "Prints the ids that it hit, once their files are rolled back. They stay down until 'start'.",
           .examples = {{"klog dev-cluster power-cut --all", "See what a blackout would lose"}},
           .run = dev_fault<devcluster::cut_power>}),
      dev_fail_command(),
      with_dev_target({.name = "heal",
                       .summary = "Undo pause, isolate, slow and fail",
                       .details =
                           "Without a target, on every broker. Prints the ids of those that had a fault, once they "
                           "serve clients and have caught up. Brokers that are down stay down.",
                       .examples = {{"klog dev-cluster heal", "End every fault"}},
                       .run = dev_heal})};
}

}  // namespace klog::cmd
