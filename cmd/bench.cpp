#include <cmath>

#include "base/json_writer.h"
#include "base/strings.h"
#include "base/units.h"
#include "bench/benchmark.h"
#include "cmd/client_flags.h"
#include "cmd/commands.h"
#include "cmd/output.h"
#include "cmd/stop_watcher.h"

namespace klog::cmd {
namespace {

using bench::Mode;

constexpr std::pair<std::string_view, double> bench_percentiles[] = {{"p50", 0.5}, {"p99", 0.99}, {"p999", 0.999}};

std::string_view bench_mode_name(Mode mode) {
  return mode == Mode::produce ? "produce" : mode == Mode::consume ? "consume" : "latency";
}

Result<bench::Plan> bench_plan(const Arguments& args, Mode mode) {
  KLOG_TRY(args.at_most_one_of({"--records", "--duration"}));
  bench::Plan plan{.mode = mode, .topic = args.text("--topic")};
  plan.records = KLOG_TRY(args.integer<std::uint64_t>("--records", 1));
  plan.duration = KLOG_TRY(args.duration("--duration"));
  if (plan.duration == Duration{})
    return usage_error("--duration: 0 leaves no time to measure", "give one such as 10s");
  plan.record_size = static_cast<std::size_t>(KLOG_TRY(args.size("--record-size", 0, 64 << 20)).value_or(100));
  plan.rate = KLOG_TRY(args.integer<std::uint64_t>("--rate", 1));
  plan.producers = KLOG_TRY(args.integer<std::size_t>("--producers", 1, 256)).value_or(plan.producers);
  plan.partitions = KLOG_TRY(args.integer<std::int32_t>("--partitions", 1)).value_or(plan.partitions);
  plan.replicas = KLOG_TRY(args.integer<std::int16_t>("--replicas", 1));
  plan.keys = KLOG_TRY(args.integer<std::uint64_t>("--keys")).value_or(0);

  if (mode == Mode::consume && plan.rate)
    return usage_error("--rate paces producers", "use it with produce or latency");
  if (mode == Mode::latency && !plan.rate) plan.rate = 1000;
  if (plan.records || plan.duration || (mode == Mode::consume && plan.topic)) return plan;
  // A million records of 100 bytes, as many bytes of larger ones, or five seconds at a given rate.
  plan.records = std::max<std::size_t>(100'000'000 / std::max<std::size_t>(plan.record_size, 100), 1);
  if (plan.rate && *plan.rate < *plan.records / 5) plan.records = *plan.rate * 5;
  return plan;
}

std::int64_t per_second(std::uint64_t count, Duration duration) {
  if (duration <= Duration{}) return 0;
  return std::llround(static_cast<double>(count) * 1e9 / static_cast<double>(duration.count()));
}

std::string_view bench_acks_name(client::Acks acks) {
  return acks == client::Acks::all ? "all" : acks == client::Acks::leader ? "1" : "0";
}

void print_bench_json(const bench::Plan& plan, const client::Settings& settings, const bench::Report& report) {
  const bench::Tally& tally = report.tally;
  const auto micros = [&](Duration time) {
    return tally.latency.count() > 0 ? std::optional{time / 1us} : std::nullopt;
  };
  std::string line;
  JsonWriter json{line};
  json.begin_object().field("mode", bench_mode_name(plan.mode)).field("records", tally.records);
  json.field("errors", tally.errors).field("duration_ms", static_cast<double>(report.duration / 1us) / 1000);
  json.field("records_per_second", per_second(tally.records, report.duration));
  json.field("bytes_per_second", per_second(tally.bytes, report.duration));
  json.key("latency_us").begin_object();
  for (const auto& [name, fraction] : bench_percentiles) json.field(name, micros(tally.latency.percentile(fraction)));
  json.field("max", micros(tally.latency.max())).end_object();
  json.key("settings").begin_object().field("topic", report.topic).field("partitions", report.partitions);
  json.field("replicas", report.replicas).field("record_size", plan.record_size).field("rate", plan.rate);
  json.field("producers", plan.producers).field("keys", plan.keys).field("acks", bench_acks_name(settings.acks));
  json.field("idempotent", settings.idempotent()).field("compression", name_of(settings.codec));
  json.field("linger_ms", static_cast<double>(settings.linger / 1us) / 1000).field("batch_size", settings.batch_size);
  json.end_object().end_object();
  print_line(line);
}

void print_bench_table(const bench::Plan& plan, const bench::Report& report) {
  const bench::Tally& tally = report.tally;
  const auto time = [&](Duration latency) { return tally.latency.count() > 0 ? format_duration(latency) : "-"; };
  Table table{{"MODE", "RECORDS", "ERRORS", "TIME", "RECORDS/S", "BYTES/S", "P50", "P99", "P99.9", "MAX"}};
  table.add(bench_mode_name(plan.mode), tally.records, tally.errors, format_duration(report.duration),
            per_second(tally.records, report.duration), format_size(per_second(tally.bytes, report.duration)),
            time(tally.latency.percentile(0.5)), time(tally.latency.percentile(0.99)),
            time(tally.latency.percentile(0.999)), time(tally.latency.max()));
  table.print();
}

Result<int> run_bench(const Arguments& args, Mode mode) {
  const bench::Plan plan = KLOG_TRY(bench_plan(args, mode));
  client::Settings defaults;
  if (mode == Mode::latency) defaults.linger = {};
  const client::Settings settings = KLOG_TRY(producer_settings(args, defaults));

  bench::Benchmark benchmark{plan, settings};
  const StopWatcher watcher{[&benchmark] { benchmark.stop(); }};
  const Result<bench::Report> found = benchmark.run();
  if (benchmark.leftover())
    warn(fmt::format("the temporary topic {} could not be deleted", quote(*benchmark.leftover())));
  if (found) args.json() ? print_bench_json(plan, settings, *found) : print_bench_table(plan, *found);

  if (const std::optional<int> stopped = watcher.exit_status()) return *stopped;
  if (!found) return fail(found.error());
  if (found->tally.first_error) return fail(*found->tally.first_error);
  return exit_done;
}

}  // namespace

Command bench_command() {
  const std::vector<Flag> own{
      {"-t,--topic", "TOPIC", "Use this topic, and keep it (default: a temporary one)"},
      {"-n,--records", "N", "How many records (default: 1000000, but at most 100 MB, or 5 seconds at a rate)"},
      {"--duration", "DURATION", "Run for this long instead"},
      {"--record-size", "SIZE", "Of each value (default: 100)"},
      {"--rate", "N", "Records a second, in all (default: no limit; 1000 for latency)"},
      {"--producers", "N", "How many, each with its own thread and connections (default: 1)"},
      {"-p,--partitions", "N", "Of a topic that has to be created (default: 6)"},
      {"-r,--replicas,--replication-factor", "N", "Likewise (default: 3, or as many as there are brokers)"},
      {"--keys", "N", "Give the records this many different keys (default: no keys)"},
  };
  const std::vector<Flag> flags = own + producer_flags() + client_flags();
  return {.name = "bench",
          .summary = "Measure a cluster's throughput and latency",
          .details =
              "With --rate, a record is timed from its place in the schedule, so a stall counts against every "
              "record that it delays. Without it, times are mostly spent in the producer's full buffer.",
          .examples = {{"klog bench", "Write a million records of 100 bytes to a temporary topic"},
                       {"klog bench consume --record-size 1KiB -z lz4", "Fill a topic, and time the reading"},
                       {"klog bench latency --rate 5000 --duration 10s --json", "Time records from end to end"}},
          .subcommands = {{.name = "produce",
                           .summary = "Write records, and time each until it is acknowledged",
                           .flags = flags,
                           .run = [](const Arguments& args) { return run_bench(args, Mode::produce); }},
                          {.name = "consume",
                           .summary = "Read a topic from start to end; a temporary one is filled first",
                           .flags = flags,
                           .run = [](const Arguments& args) { return run_bench(args, Mode::consume); }},
                          {.name = "latency",
                           .summary = "Write at a steady rate, and time each record until a consumer has it",
                           .flags = flags,
                           .run = [](const Arguments& args) { return run_bench(args, Mode::latency); }}},
          .default_subcommand = "produce"};
}

}  // namespace klog::cmd
