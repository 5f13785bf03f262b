#include <algorithm>
#include <csignal>

#include <unistd.h>

#include "base/strings.h"
#include "base/units.h"
#include "cmd/client_flags.h"
#include "cmd/commands.h"
#include "cmd/output.h"
#include "cmd/progress_bar.h"
#include "cmd/stop_watcher.h"
#include "text/escapes.h"
#include "tools/produce_run.h"

namespace klog::cmd {
namespace {

using text::Framing;

Result<std::string> parse_separator(std::string_view word) {
  if (word.empty()) return usage_error("it is empty", "give at least one byte, such as ':' or '\\t'");
  return text::unescape(word);
}

Result<Framing> framing_of(const Arguments& args) {
  const auto input = KLOG_TRY(
      args.choice<Framing>("--input", {{"lines", Framing::lines}, {"json", Framing::json}, {"raw", Framing::whole}}));
  const Framing framing = input.value_or(args.has("--json") ? Framing::json : Framing::lines);
  for (const std::string_view flag : {"--delimiter", "--keep-empty"}) {
    if (framing == Framing::lines || !args.has(flag)) continue;
    return usage_error(fmt::format("{} does not apply to JSON or raw input", flag),
                       "leave it out, or pass --input lines");
  }
  if (framing != Framing::json && args.has("--repartition")) {
    return usage_error("--repartition applies only to JSON input", "leave it out, or pass --json");
  }
  return args.has("--delimiter") ? Framing::delimited : framing;
}

Result<text::InputFormat> input_format(const Arguments& args) {
  KLOG_TRY(args.at_most_one_of({"--key", "--key-separator", "--key-field"}));
  KLOG_TRY(args.at_most_one_of({"--partition", "--partitioner"}));
  KLOG_TRY(args.at_most_one_of({"--partition", "--repartition"}));
  text::InputFormat format{.keep_empty = args.has("--keep-empty"),
                           .empty_is_null = args.has("--tombstones"),
                           .key = args.text("--key"),
                           .key_field = args.text("--key-field"),
                           .repartition = args.has("--repartition")};
  format.framing = KLOG_TRY(framing_of(args));
  format.delimiter = KLOG_TRY(args.parsed("--delimiter", parse_separator)).value_or("");
  format.key_separator = KLOG_TRY(args.parsed("--key-separator", parse_separator));
  format.headers = KLOG_TRY(args.pairs("--header"));
  const auto partition = KLOG_TRY(args.integer<std::int32_t>("--partition"));
  if (partition) format.partition = PartitionId{*partition};
  return format;
}

Result<tools::AckFormat> ack_format(const Arguments& args, const client::Settings& settings) {
  if (!args.has("--print-acks")) return tools::AckFormat::none;
  if (settings.acks == client::Acks::none) {
    return usage_error("--print-acks has nothing to print with acks 0", "pass --acks 1 or --acks all");
  }
  if (args.json()) return tools::AckFormat::json;
  return stdout_is_terminal() ? tools::AckFormat::terminal_text : tools::AckFormat::text;
}

void warn_of_odd_input(const text::Oddities& odd, const Arguments& args) {
  const std::string unit = args.has("--delimiter") ? "record" : "line";
  if (odd.skipped_empty > 0) {
    warn(fmt::format("skipped {}; --keep-empty sends them", format_count(odd.skipped_empty, "empty " + unit)));
  }
  if (odd.only_cr_ends) {
    warn(R"(an input has carriage returns but no line feed, so it is one record; -D '\r' splits it at those)");
  }
  if (odd.unmarked_utf16) {
    warn("an input looks like UTF-16 but has no byte order mark, so it was sent as it is; convert it with iconv");
  }
  if (odd.lacking_separator > 0) {
    warn(fmt::format("{} had no {}, and so no key", format_count(odd.lacking_separator, unit),
                     quote(text::unescape(args.all("--key-separator").front()))));
  }
}

Result<int> produce(const Arguments& args) {
  tools::ProduceJob job{.topic = args.all("TOPIC").front(),
                        .paths = args.all("FILE"),
                        .write_acks = write_stdout,
                        .signalled = StopWatcher::signalled};
  job.format = KLOG_TRY(input_format(args));
  // Input that has to wait stays in its file or pipe, so a larger buffer would only cost memory.
  client::Settings settings = KLOG_TRY(producer_settings(args, {.buffer_memory = 8 << 20}));
  if (const auto id = args.text("--transactional-id")) settings = KLOG_TRY(with_transactional_id(settings, *id));
  job.ack_format = KLOG_TRY(ack_format(args, settings));
  if (job.paths.empty()) job.paths = {"-"};
  const bool typed = std::ranges::count(job.paths, "-") > 0 && ::isatty(STDIN_FILENO) == 1;
  if (typed) note("Reading records from the terminal; Ctrl-D ends.");
  const bool screen_is_free = !typed && !(args.has("--print-acks") && stdout_may_reach_screen());

  tools::ProduceRun run{settings, std::move(job)};
  const StopWatcher watcher{[&run] { run.stop(); }, {.grace = 2s, .stops_before_grace = 2}};
  const Status status = run_with_progress(run, screen_is_free && may_show_progress(args));
  warn_of_odd_input(run.oddities(), args);

  // After a commit, any other status than 0 would have the caller send the input again.
  if (run.committed()) {
    if (!status && status.error().code != ErrorCode::cancelled) warn(status.error().message());
    if (::isatty(STDERR_FILENO) == 1) note(run.outcome());
    return exit_done;
  }
  const std::optional<int> stopped = watcher.exit_status();
  // Nobody reads the acknowledgements any more. That ends quietly, but not with 0, since input may be left unsent.
  if (!status && !stopped && status.error().code == ErrorCode::cancelled) return exit_on_signal(SIGPIPE);
  if (!status) return stopped.value_or(report(status.error()));
  if (stopped || ::isatty(STDERR_FILENO) == 1) note(run.outcome());
  return stopped.value_or(exit_done);
}

}  // namespace

Command produce_command() {
  const std::vector<Flag> flags{
      {"-k,--key", "KEY", "The key of every record"},
      {"-K,--key-separator", "SEP", "Split each line into key and value at the first SEP"},
      {"--key-field", "NAME", "Take the key from this field of each value, which is a JSON object"},
      {"-H,--header", "KEY=VALUE", "A header for every record", true},
      {"-p,--partition", "N", "Send every record to this partition"},
      {"-Z,--tombstones", "", "Send an empty value as null"},
      {"--input", "lines|json|raw", "A record is a line of text (the default), a record object, or a whole file"},
      {"-D,--delimiter", "DELIM", R"(Split the exact bytes at DELIM, which may hold \n, \t, \0 or \xNN)"},
      {"--keep-empty", "", "Send empty lines too"},
      {"--repartition", "", "Ignore the partitions that record objects name"},
      {"--print-acks", "", "Print each acknowledged record with its partition and offset, in input order"},
      {"--transactional-id", "ID", "Send all of the input in one transaction, or none of it"},
      no_progress_flag,
  };
  return {
      .name = "produce",
      .summary = "Write records to a topic",
      .details =
          "Exit status 0 means that every record was acknowledged. Otherwise the error says how many were, "
          "and which line failed first. With --transactional-id, a failure or a signal leaves no record visible.\n"
          "Here --json also means --input json: the input is record objects, as 'klog consume --json' "
          "prints them. To send lines of your own JSON as values, leave it out.",
      .positionals = {{.name = "TOPIC", .help = "The topic to write to", .flag = "-t,--topic"},
                      {.name = "FILE", .help = "What to read (default: -, standard input)", .arity = Arity::any}},
      .flags = flags + producer_flags() + client_flags(),
      .foreign_flags = {{"--property,--reader-property", "split keys from values with -K SEP, and add headers with -H"},
                        {"--producer-property,--command-property", "give a client setting with -X KEY=VALUE"},
                        {"--producer.config,-F", "give the file with --command-config"},
                        {"--compression-codec", "choose a codec with -z"},
                        {"-P,-l", "leave it out: klog sends each line of its files as a record"}},
      .examples = {{"seq 1000 | klog produce numbers", "Send each line as a record"},
                   {"klog produce orders orders.jsonl --key-field customer",
                    "Key lines of JSON by one of their fields"},
                   {"echo 'c42:' | klog produce customers -K : -Z", "Send a tombstone for a key"},
                   {"klog consume a -e --json | klog produce b --json",
                    "Copy a topic, with keys, headers and timestamps"}},
      .run = produce};
}

}  // namespace klog::cmd
