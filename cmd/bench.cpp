#include "cmd/bench.h"

#include <algorithm>
#include <cmath>

#include <unistd.h>

#include "base/json_writer.h"
#include "base/strings.h"
#include "base/units.h"
#include "bench/benchmark.h"
#include "cmd/client_flags.h"
#include "cmd/commands.h"
#include "cmd/output.h"
#include "cmd/progress_bar.h"
#include "cmd/setting_flags.h"
#include "cmd/stop_watcher.h"
#include "cmd/terminal.h"
#include "text/columns.h"

namespace klog::cmd {
namespace {

using bench::Mode;

constexpr std::pair<std::string_view, double> bench_percentiles[] = {{"p50", 0.5}, {"p99", 0.99}, {"p999", 0.999}};

std::string_view bench_mode_name(Mode mode) {
  return mode == Mode::produce ? "produce" : mode == Mode::consume ? "consume" : "latency";
}

Result<bench::Plan> bench_plan(const Arguments& args, Mode mode) {
  bench::Plan plan = KLOG_TRY(given_load(args, {.mode = mode}));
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

text::Row throughput_cells(const bench::Plan& plan, const bench::Report& report) {
  const bench::Tally& tally = report.tally;
  return {std::string{bench_mode_name(plan.mode)},
          std::to_string(tally.records),
          std::to_string(tally.errors),
          format_duration(report.duration),
          std::to_string(per_second(tally.records, report.duration)),
          format_size(per_second(tally.bytes, report.duration))};
}

text::Row latency_cells(const bench::Histogram& latency) {
  text::Row cells;
  for (const double fraction : {0.5, 0.99, 0.999, 1.0}) {
    cells.push_back(latency.count() > 0 ? format_duration(latency.percentile(fraction)) : "-");
  }
  return cells;
}

void print_one_row(text::Row headings, text::Row cells) {
  Table table{std::move(headings)};
  table.add_row(std::move(cells));
  table.print();
}

void print_histogram(const bench::Histogram& latency, std::size_t width) {
  constexpr std::size_t room_for_figures = 34;
  const std::vector<bench::Histogram::Band> bands = latency.bands();
  const auto share = [](std::uint64_t part, std::uint64_t whole) {
    return static_cast<double>(part) / static_cast<double>(whole);
  };
  const std::uint64_t tallest = std::ranges::max(bands, {}, &bench::Histogram::Band::count).count;
  const std::size_t bar_width = std::clamp<std::size_t>(width, room_for_figures, 90) - room_for_figures;
  Table table{{"LATENCY", "RECORDS", "SHARE", ""}};
  for (const auto& [limit, count] : bands) {
    table.add("<= " + format_duration(limit), count, fmt::format("{:5.1f}%", 100 * share(count, latency.count())),
              trim(text::draw_bar(share(count, tallest), bar_width, terminal_is_unicode())));
  }
  table.print();
}

// A pipe gets one row to cut columns from, which would be too wide for most terminals.
void print_bench_text(const bench::Plan& plan, const bench::Report& report) {
  const bench::Histogram& latency = report.tally.latency;
  text::Row headings{"MODE", "RECORDS", "ERRORS", "TIME", "RECORDS/S", "BYTES/S"};
  text::Row cells = throughput_cells(plan, report);
  const text::Row percentiles{"P50", "P99", "P99.9", "MAX"};
  const std::optional<std::size_t> width = terminal_width(STDOUT_FILENO);
  if (!width) {
    std::ranges::copy(percentiles, std::back_inserter(headings));
    std::ranges::copy(latency_cells(latency), std::back_inserter(cells));
  }
  print_one_row(std::move(headings), std::move(cells));
  if (!width || latency.count() == 0) return;
  print("\n");
  print_one_row(percentiles, latency_cells(latency));
  print("\n");
  print_histogram(latency, *width);
}

Result<int> run_bench(const Arguments& args, Mode mode) {
  const bench::Plan plan = KLOG_TRY(bench_plan(args, mode));
  client::Settings defaults;
  if (mode == Mode::latency) defaults.linger = {};
  const client::Settings settings = KLOG_TRY(producer_settings(args, defaults));
  if (settings.transactional_id) warn("client setting 'transactional.id' is ignored, as bench writes no transactions");

  bench::Benchmark benchmark{plan, settings};
  const StopWatcher watcher{[&benchmark] { benchmark.stop(); }};
  const Result<bench::Report> found = run_with_progress(benchmark, may_show_progress(args));
  if (benchmark.leftover())
    warn(fmt::format("the temporary topic {} could not be deleted", quote(*benchmark.leftover())));
  if (found) args.json() ? print_bench_json(plan, settings, *found) : print_bench_text(plan, *found);

  if (const std::optional<int> stopped = watcher.exit_status()) return *stopped;
  if (!found) return fail(found.error());
  if (found->tally.first_error) return fail(*found->tally.first_error);
  return exit_done;
}

}  // namespace

std::string_view bench_acks_name(client::Acks acks) {
  return acks == client::Acks::all ? "all" : acks == client::Acks::leader ? "1" : "0";
}

std::vector<Flag> bench_topic_flags() {
  return {
      {"-t,--topic", "TOPIC", "Use this topic, and keep it (default: a temporary one)"},
      {"-p,--partitions", "N", "Of a topic that has to be created (default: 6)"},
      {"-r,--replicas,--replication-factor", "N", "Likewise (default: 3, or as many as there are brokers)"},
      {"-c,--config", "KEY=VALUE", "A setting of such a topic, such as flush.messages=1", true},
  };
}

Result<bench::Plan> given_load(const Arguments& args, bench::Plan plan) {
  KLOG_TRY(args.at_most_one_of({"--records", "--duration"}));
  plan.topic = args.text("--topic");
  plan.partitions = KLOG_TRY(args.integer<std::int32_t>("--partitions", 1)).value_or(plan.partitions);
  plan.replicas = KLOG_TRY(args.integer<std::int16_t>("--replicas", 1));
  plan.configs = KLOG_TRY(setting_pairs(args, "--config"));
  plan.records = KLOG_TRY(args.integer<std::uint64_t>("--records", 1));
  plan.duration = KLOG_TRY(args.duration("--duration"));
  if (plan.duration == Duration{})
    return usage_error("--duration: 0 leaves no time to measure", "give one such as 10s");
  plan.record_size = static_cast<std::size_t>(KLOG_TRY(args.size("--record-size", 0, 64 << 20)).value_or(100));
  plan.rate = KLOG_TRY(args.integer<std::uint64_t>("--rate", 1));
  plan.producers = KLOG_TRY(args.integer<std::size_t>("--producers", 1, 256)).value_or(plan.producers);
  return plan;
}

Command bench_command() {
  const std::vector<Flag> own{
      {"-n,--records", "N", "How many records (default: 1000000, but at most 100 MB, or 5 seconds at a rate)"},
      {"--duration", "DURATION", "Run for this long instead"},
      {"--record-size", "SIZE", "Of each value (default: 100)"},
      {"--rate", "N", "Records a second, in all (default: no limit; 1000 for latency)"},
      {"--producers", "N", "How many, each with its own thread and connections (default: 1)"},
      {"--keys", "N", "Give the records this many different keys (default: no keys)"},
      no_progress_flag,
  };
  const std::vector<Flag> flags = bench_topic_flags() + own + producer_flags() + client_flags();
  return {.name = "bench",
          .summary = "Measure a cluster's throughput and latency, or verify that it loses nothing",
          .details =
              "With --rate, a record is timed from its place in the schedule, so a stall counts against every "
              "record that it delays. Without it, times are mostly spent in the producer's full buffer.",
          .examples = {{"klog bench", "Write a million records of 100 bytes to a temporary topic"},
                       {"klog bench consume --record-size 1KiB -z lz4", "Fill a topic, and time the reading"},
                       {"klog bench latency --rate 5000 --duration 10s --json", "Time records from end to end"}},
          .subcommands =
              {{.name = "produce",
                .summary = "Write records, and time each until it is acknowledged",
                .flags = flags,
                .examples = {{"klog bench produce --records 100000 --producers 2 -z zstd", "Write with two producers"},
                             {"klog bench produce --rate 1000 --duration 5s --acks 1",
                              "Time acknowledgements at a steady rate"}},
                .run = [](const Arguments& args) { return run_bench(args, Mode::produce); }},
               {.name = "consume",
                .summary = "Read a topic from start to end; a temporary one is filled first",
                .flags = flags,
                .examples = {{"klog bench consume --record-size 1KiB -z lz4", "Fill a topic, and time the reading"},
                             {"klog bench consume --topic orders", "Time the reading of a topic of your own"}},
                .run = [](const Arguments& args) { return run_bench(args, Mode::consume); }},
               {.name = "latency",
                .summary = "Write at a steady rate, and time each record until a consumer has it",
                .flags = flags,
                .examples = {{"klog bench latency", "Time 1000 records a second for five seconds"},
                             {"klog bench latency --rate 5000 --duration 10s --json", "Print the percentiles as JSON"}},
                .run = [](const Arguments& args) { return run_bench(args, Mode::latency); }},
               bench_verify_command()},
          .default_subcommand = "produce"};
}

}  // namespace klog::cmd
