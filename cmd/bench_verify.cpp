#include <algorithm>
#include <random>

#include <fmt/ranges.h>

#include "base/json_writer.h"
#include "base/strings.h"
#include "base/units.h"
#include "bench/verify/verification.h"
#include "cmd/bench.h"
#include "cmd/client_flags.h"
#include "cmd/output.h"
#include "cmd/progress_bar.h"
#include "cmd/stop_watcher.h"

namespace klog::cmd {
namespace {

Result<client::Settings> verify_settings(const Arguments& args) {
  client::Settings defaults;
  defaults.buffer_memory = 4 << 20;
  defaults.session_timeout = 10s;
  defaults.heartbeat_interval = 200ms;  // Members hear of a rebalance that soon.
  defaults.auto_commit_interval = 200ms;
  client::Settings settings = KLOG_TRY(batch_settings(args, defaults));
  if (settings.acks == client::Acks::none)
    return usage_error("with acks=0 nothing is acknowledged, so there is nothing to verify", "use --acks 1 or all");
  if (settings.transactional_id) warn("client setting 'transactional.id' is ignored, as each producer has its own");
  return settings;
}

Result<bench::VerifyPlan> verify_plan(const Arguments& args, const client::Settings& settings) {
  bench::VerifyPlan plan;
  plan.load = KLOG_TRY(given_load(args, {.producers = 4}));
  if (plan.load.records > bench::Checker::max_records)
    return usage_error("--records: that is more than a history holds", "give at most 1000000000");
  plan.consumers = KLOG_TRY(args.integer<std::size_t>("--consumers", 0, 256)).value_or(plan.consumers);
  plan.transactions = settings.idempotent() && plan.load.producers > 1 && !args.has("--no-transactions");
  plan.seed = KLOG_TRY(args.integer<std::uint64_t>("--seed")).value_or(std::random_device{}());
  plan.faults = KLOG_TRY(args.parsed("--fault-kinds", bench::parse_faults));

  const bool breaks = args.has("--faults") || plan.faults;
  if (!plan.load.rate) plan.load.rate = 5000;
  if (!plan.load.records && !plan.load.duration) plan.load.duration = breaks ? 60s : 5s;
  if (!breaks) return plan;
  plan.dev_cluster = dev_cluster_at(settings.bootstrap);
  if (plan.dev_cluster) return plan;
  return usage_error(
      fmt::format("faults are only for a dev cluster, and none runs at {}", fmt::join(settings.bootstrap, ",")),
      "start one with 'klog dev-cluster -d', and name it with --profile dev:NAME");
}

void note_fault(const bench::FaultEvent& event) {
  std::string words = "healed";
  if (const auto& strike = event.strike) {
    words = bench::name_of(strike->fault);
    if (strike->broker) words += fmt::format(" {}", *strike->broker);
    if (strike->delay > Duration{}) words += " by " + format_duration(strike->delay);
  }
  note(fmt::format("{:7.1f}s  {}", static_cast<double>(to_millis(event.at)) / 1000, words));
}

void write_verdict(JsonWriter& json, const bench::Verdict& verdict) {
  const auto& [records, transactions, allowed, findings] = verdict;
  json.field("records", records.sent).field("acknowledged", records.acknowledged).field("aborted", records.aborted);
  json.field("refused", records.refused).field("unknown", records.unknown);
  json.field("consumed", records.consumed).field("read", records.reread);
  json.key("transactions").begin_object().field("committed", transactions.committed);
  json.field("aborted", transactions.aborted).field("unknown", transactions.unknown).end_object();
  json.key("findings").begin_object();
  for (const bench::Findings::Kind& kind : findings.kinds())
    json.key(kind.name).begin_object().field("count", kind.count).field("examples", kind.examples).end_object();
  json.end_object();
  json.key("allowed").begin_object().field("duplicated", allowed.duplicated).field("reordered", allowed.reordered);
  json.end_object();
}

void print_verify_json(const bench::VerifyPlan& plan, const client::Settings& settings,
                       const bench::VerifyReport& report) {
  std::string line;
  JsonWriter json{line};
  json.begin_object().field("mode", "verify").field("ok", !report.verdict.findings.any()).field("seed", plan.seed);
  json.field("complete", !report.cut_short).field("duration_ms", to_millis(report.duration));
  write_verdict(json, report.verdict);
  json.key("faults").begin_array();
  for (const auto& [at, strike] : report.faults) {
    json.begin_object().field("at_ms", to_millis(at)).field("kind", strike ? bench::name_of(strike->fault) : "heal");
    json.field("broker", strike ? strike->broker : std::nullopt).end_object();
  }
  json.end_array();
  json.key("settings").begin_object().field("topic", report.topic).field("partitions", report.partitions);
  json.field("replicas", report.replicas).field("record_size", plan.load.record_size).field("rate", plan.load.rate);
  json.field("producers", plan.load.producers).field("consumers", plan.consumers);
  json.field("acks", bench_acks_name(settings.acks)).field("idempotent", settings.idempotent());
  json.field("transactions", plan.transactions).field("compression", name_of(settings.codec));
  json.key("fault_kinds").begin_array();
  for (const bench::Fault fault : report.fault_kinds) json.value(bench::name_of(fault));
  json.end_array().end_object().end_object();
  print_line(line);
}

void print_verify_text(const bench::VerifyPlan& plan, const bench::VerifyReport& report) {
  const auto& [records, transactions, allowed, findings] = report.verdict;
  const auto row = [](std::string_view label, std::string_view words) {
    print_line(fmt::format("{:14}{}", label, words));
  };
  row("Records", fmt::format("{} sent in {}: {} acknowledged, {} aborted, {} refused, {} unknown", records.sent,
                             format_duration(report.duration), records.acknowledged, records.aborted, records.refused,
                             records.unknown));
  if (plan.transactions) {
    row("Transactions", fmt::format("{} committed, {} aborted, {} unknown", transactions.committed,
                                    transactions.aborted, transactions.unknown));
  }
  row("Read", fmt::format("{} by the group, {} at the end", records.consumed, records.reread));
  if (allowed.duplicated + allowed.reordered > 0) {
    row("Allowed", fmt::format("{} duplicated and {} reordered, as there is no idempotence", allowed.duplicated,
                               allowed.reordered));
  }
  if (plan.dev_cluster) {
    const auto strikes = std::ranges::count_if(report.faults, [](const auto& event) { return !!event.strike; });
    row("Faults", fmt::format("{}, from seed {}", strikes, plan.seed));
  }
  if (!findings.any()) row("Findings", "none");
  for (const bench::Findings::Kind& kind : findings.kinds()) {
    if (kind.count == 0) continue;
    row("Finding", fmt::format("{} {}", kind.count, kind.name));
    for (const std::string& example : kind.examples) row("", "  " + printable(example));
  }
}

Result<int> run_verify(const Arguments& args) {
  const client::Settings settings = KLOG_TRY(verify_settings(args));
  const bench::VerifyPlan plan = KLOG_TRY(verify_plan(args, settings));
  bool is_breaking = false;  // Until then, the seed has no part in a failure.
  const auto announce = [&] {
    is_breaking = plan.dev_cluster.has_value();
    if (is_breaking) note(fmt::format("Breaking dev cluster {} with --seed {}", quote(*plan.dev_cluster), plan.seed));
  };

  bench::Verification verification{plan, settings, {.on_start = announce, .on_fault = note_fault, .on_warning = warn}};
  const StopWatcher watcher{[&verification] { verification.stop(); }};
  Result<bench::VerifyReport> found = run_with_progress(verification, may_show_progress(args));
  if (found) args.json() ? print_verify_json(plan, settings, *found) : print_verify_text(plan, *found);
  if (found && found->cut_short) warn(fmt::format("the checks were cut short: {}", *found->cut_short));
  if (verification.leftover()) warn(fmt::format("the temporary topic {} remains", quote(*verification.leftover())));

  if (found && found->verdict.findings.any()) return exit_problem_found;
  if (found || found.error().code == ErrorCode::cancelled) return watcher.exit_status().value_or(exit_done);
  if (is_breaking) found.error().cause = fmt::format("with --seed {}, {}", plan.seed, found.error().cause);
  return fail(found.error());
}

}  // namespace

Command bench_verify_command() {
  const std::vector<Flag> own{
      {"--duration", "DURATION", "How long to write (default: 5s, or 1m with faults)"},
      {"-n,--records", "N", "Write this many records instead"},
      {"--record-size", "SIZE", "Of each value, though each has room for its name (default: 100)"},
      {"--rate", "N", "Records a second, in all (default: 5000)"},
      {"--producers", "N", "How many; every second one writes transactions (default: 4)"},
      {"--consumers", "N", "Members of the group that reads along (default: 2)"},
      {"--no-transactions", "", "Let no producer write transactions"},
      {"--faults", "", "Break the dev cluster meanwhile, in every way that the topic is promised to survive"},
      {"--fault-kinds", "KIND,...",
       "Break it only in these ways: kill, stop, pause, isolate, slow, power-cut, kill-all, power-cut-all"},
      {"--seed", "N", "Of the schedule of faults (default: a random one, which is printed)"},
      no_progress_flag,
  };
  return {.name = "verify",
          .summary = "Write and read a history, and check that nothing is lost, repeated or out of order",
          .details =
              "Producers, transactions and a consumer group run for a while, and then everything is read once more. "
              "An outcome that a producer never learned counts as neither success nor failure. A finding gives exit "
              "status 4, and keeps the temporary topic.\n"
              "Faults are only for a dev cluster, which is healed before the last read. Ctrl-C ends the load early, "
              "and a second one skips the checks.",
          .flags = bench_topic_flags() + own + batch_flags() + client_flags(),
          .examples = {{"klog bench verify", "Check five seconds of records and transactions"},
                       {"klog bench verify --faults --duration 30m", "Break the dev cluster for half an hour"},
                       {"klog bench verify --acks 1 --fault-kinds isolate", "See what acks=1 can lose"}},
          .run = run_verify};
}

}  // namespace klog::cmd
