#include "base/strings.h"
#include "client/assignors.h"
#include "client/channel.h"
#include "cmd/client_flags.h"
#include "cmd/commands.h"
#include "cmd/output.h"
#include "cmd/progress_bar.h"
#include "cmd/stop_watcher.h"
#include "runtime/posix/process.h"
#include "text/escapes.h"
#include "tools/consume_run.h"

namespace klog::cmd {
namespace {

// How long a reader of our output that has stalled may hold up the exit after a signal.
constexpr Duration consume_stop_grace = 3s;
// The records of --tail are held in memory.
constexpr std::size_t max_tail = 1'000'000;
constexpr std::size_t max_workers = 256;

std::string literal_in_format(std::string_view flag) {
  std::string literal;
  for (const char byte : text::unescape(flag)) literal.append(byte == '%' || byte == '\\' ? 2 : 1, byte);
  return literal;
}

std::string plain_format(const Arguments& args) {
  const std::optional<std::string> separator = args.text("--key-separator");
  return fmt::format("{}%s{}", separator ? "%k" + literal_in_format(*separator) : "",
                     literal_in_format(args.text("--delimiter").value_or("\n")));
}

Result<text::RecordPrinter> printer_of(const Arguments& args) {
  const std::string_view json_flag = args.has("--json") || !args.json() ? "--json" : "--output";
  KLOG_TRY(args.at_most_one_of({"--key-separator", "--format", "--kcat-json", json_flag}));
  KLOG_TRY(args.at_most_one_of({"--delimiter", "--format", json_flag}));
  KLOG_TRY(args.at_most_one_of({"--show-null", json_flag}));
  if (args.json()) return text::RecordPrinter::json(args.has("--parse-value"));
  if (args.has("--parse-value")) return usage_error("--parse-value applies only to --json output", "add --json");
  if (args.has("--kcat-json")) {  // As in kcat, -Z changes nothing here: JSON has a null of its own.
    return text::RecordPrinter::kcat_json(text::unescape(args.text("--delimiter").value_or("\n")));
  }
  auto printer = KLOG_TRY(args.parsed("--format", text::RecordPrinter::with_format));
  if (!printer) printer = KLOG_TRY(text::RecordPrinter::with_format(plain_format(args)));
  if (args.has("--show-null")) printer->spell_out_nothing();
  return *std::move(printer);
}

Result<std::vector<PartitionId>> partitions_of(const Arguments& args) {
  std::vector<PartitionId> partitions;
  for (const std::string& list : args.all("--partition")) {
    std::vector<std::string_view> items = split_list(list);
    if (items.empty()) items.push_back(list);
    for (const std::string_view item : items) {
      const auto number = parse_integer<std::int32_t>(item);
      if (!number || *number < 0) {
        return usage_error(fmt::format("--partition: {} is not a partition", quote(item)), "give numbers such as 0,1");
      }
      partitions.push_back(PartitionId{*number});
    }
  }
  return partitions;
}

Result<text::OffsetRange> range_of(const Arguments& args) {
  KLOG_TRY(args.at_most_one_of({"--offset", "--from-beginning"}));
  Result<text::OffsetRange> range = text::parse_offset_range(args.all("--offset"), posix::wall_time());
  if (!range) return usage_error("--offset: " + range.error().cause, range.error().fix);
  if (args.has("--exit") && !range->end) range->end = text::log_end;
  return range;
}

Result<tools::ConsumeJob> consume_job(const Arguments& args) {
  KLOG_TRY(args.at_most_one_of({"--count", "--tail"}));
  KLOG_TRY(args.at_most_one_of({"--progress", "--no-progress"}));
  KLOG_TRY(args.at_most_one_of({"--idle-timeout", "--tail"}));
  text::RecordPrinter printer = KLOG_TRY(printer_of(args));
  if (stdout_is_terminal()) printer.escape_for_terminal();
  tools::ConsumeJob job{.topics = args.all("TOPIC"),
                        .topics_are_patterns = args.has("--regex"),
                        .filter = {.key = args.text("--key")},
                        .printer = std::move(printer),
                        .write = write_stdout,
                        .warn = warn,
                        .inform = args.json() ? warn : note};
  job.partitions = KLOG_TRY(partitions_of(args));
  job.range = KLOG_TRY(range_of(args));
  job.filter.headers = KLOG_TRY(args.pairs("--header"));
  job.filter.value = KLOG_TRY(args.parsed("--grep", tools::Pattern::compile));
  if (const auto grep = args.text("--grep"); grep && tools::Pattern::brackets_non_ascii(*grep)) {
    warn("--grep matches bytes, so [...] cannot hold a character that is not ASCII; write (a|é) for [aé]");
  }
  job.count = KLOG_TRY(args.integer<std::int64_t>("--count"));
  job.tail = KLOG_TRY(args.integer<std::size_t>("--tail", 1, max_tail));
  job.idle_timeout = KLOG_TRY(args.duration("--idle-timeout")).value_or(forever);

  for (const std::string_view other :
       {"--tail", "--format", "--kcat-json", "--parse-value", "--key-separator", "--delimiter", "--show-null"}) {
    KLOG_TRY(args.at_most_one_of({"--exec", other}));
  }
  job.command = args.text("--exec");
  if (job.command && trim(*job.command).empty()) return usage_error("--exec: the command is empty", "give one to run");
  if (args.has("--workers") && !job.command) return usage_error("--workers applies only to --exec", "add --exec CMD");
  job.workers = KLOG_TRY(args.integer<std::size_t>("--workers", 1, max_workers)).value_or(1);
  return job;
}

// A command is started and killed by hand, so its group should not take long to notice either.
client::Settings member_defaults(const tools::ConsumeJob& job) {
  client::Settings settings;
  settings.session_timeout = 10s;
  settings.auto_commit_interval = 1s;
  settings.metadata_max_age = 5s;
  if (job.command) settings.max_poll_records = job.workers;  // It polls, and hears of a rebalance, as commands end.
  return settings;
}

// With a group, the start of the range says only where to read a partition that has no commit.
Status use_group(const Arguments& args, tools::ConsumeJob& job, client::Settings& settings) {
  using tools::Commit, tools::GroupUse;
  KLOG_TRY(args.at_most_one_of({"--group", "--from-group", "--tail"}));
  KLOG_TRY(args.at_most_one_of({"--group", "--partition"}));
  for (const std::string_view flag : {"--commit", "--assignor"}) {
    if (args.has(flag) && !args.has("--group"))
      return usage_error(fmt::format("{} applies only in a group", flag), "add -g GROUP");
  }
  const std::optional<std::string> group = args.text(args.has("--group") ? "--group" : "--from-group");
  if (!group) {
    if (!settings.group_id.empty()) warn("client setting 'group.id' is ignored; join a group with -g");
    return {};
  }
  if (group->empty() || group->size() > client::max_wire_name) {
    return usage_error(fmt::format("{} cannot name a group", quote(*group)), "give 1 to 32767 bytes");
  }
  settings.group_id = *group;
  job.group = args.has("--group") ? GroupUse::join : GroupUse::start_there;

  const text::Bound start = std::exchange(job.range.start, text::log_start);
  if (start != text::log_start && start != text::log_end) {
    return usage_error("--offset: a group starts at its own offsets, or where it has none at the start or the end",
                       "move them with `klog groups reset`");
  }
  if (args.has("--offset") || args.has("--from-beginning")) {
    settings.offset_reset = start == text::log_end ? client::OffsetReset::latest : client::OffsetReset::earliest;
  }
  const auto commit = KLOG_TRY(args.choice<Commit>(
      "--commit", {{"after", Commit::after}, {"before", Commit::before}, {"never", Commit::never}}));
  job.commit = commit.value_or(settings.auto_commit ? Commit::after : Commit::never);
  const auto assignors = KLOG_TRY(args.parsed("--assignor", client::parse_assignors));
  if (assignors) settings.assignors = *assignors;
  return {};
}

// A member reads the share that it is given, and partitions that are named are read as named.
Status use_key(const Arguments& args, tools::ConsumeJob& job, client::Settings& settings) {
  using client::Partitioning;
  KLOG_TRY(args.at_most_one_of({"--all-partitions", "--partitioner", "--partition"}));
  KLOG_TRY(args.at_most_one_of({"--partitioner", "--group"}));
  for (const std::string_view flag : {"--all-partitions", "--partitioner"}) {
    if (args.has(flag) && !job.filter.key)
      return usage_error(fmt::format("{} applies only to --key", flag), "add --key KEY");
  }
  const auto rule = KLOG_TRY(
      args.choice<Partitioning>("--partitioner", {{"murmur2", Partitioning::murmur2}, {"crc32", Partitioning::crc32}}));
  if (rule) settings.partitioning = *rule;
  job.only_keys_partition =
      job.filter.key && job.partitions.empty() && !args.has("--all-partitions") && !args.has("--group");
  return {};
}

Status consume_with_progress(const Arguments& args, client::LoopThread& thread, const client::Settings& settings,
                             tools::ConsumeJob job) {
  const bool screen_is_free = args.has("--progress") ? !stdout_is_terminal() : !stdout_may_reach_screen();
  const bool filtered = job.filter.key || job.filter.value || !job.filter.headers.empty();
  tools::ReadMeter meter{job.range.end || job.tail, filtered ? std::nullopt : job.count};
  if (screen_is_free && may_show_progress(args)) job.meter = &meter;
  const ProgressBar bar{job.meter != nullptr, [&meter] { return meter.reading(); }};
  return tools::run_consume(thread, settings, std::move(job));
}

Result<int> consume(const Arguments& args) {
  tools::ConsumeJob job = KLOG_TRY(consume_job(args));
  client::Settings settings =
      KLOG_TRY(client_settings(args, args.has("--group") ? member_defaults(job) : client::Settings{}));
  KLOG_TRY(use_group(args, job, settings));
  KLOG_TRY(use_key(args, job, settings));
  if (args.has("--read-uncommitted")) settings.read_committed = false;

  client::LoopThread thread;
  // Commands that run are waited for, however long they take, until a second signal.
  const StopWatcher watcher{[&thread] { thread.interrupt(); },
                            {.watch_stdout = true,
                             .grace = job.command ? Duration{} : consume_stop_grace,
                             .stops_before_grace = job.command ? 2 : 1}};
  const Status status = consume_with_progress(args, thread, settings, std::move(job));
  const int stopped = watcher.exit_status().value_or(exit_done);
  if (status || status.error().code == ErrorCode::cancelled) return stopped;
  const int failed = report(status.error());
  return stopped == exit_done ? failed : stopped;
}

}  // namespace

Command consume_command() {
  const std::vector<Flag> flags{
      {"-g,--group", "GROUP", "Share the partitions with this group's other members, from its offsets on, and commit"},
      {"--from-group", "GROUP", "Start at this group's offsets, without joining it or committing"},
      {"--commit", "after|before|never",
       "When to commit: after a record is out (the default: at least once), or before (at most once)"},
      {"--assignor", "range|round-robin|sticky|cooperative-sticky",
       "How a group shares partitions out (default: the first of these that all members have)"},
      {"--exec", "CMD",
       "Run this shell command for each record, with the value on its stdin, and KLOG_TOPIC, KLOG_PARTITION, "
       "KLOG_OFFSET and KLOG_KEY set; stop if it fails"},
      {"--workers", "N", "Run up to N commands at once, but those of one key in order (default: 1)"},
      {"-p,--partition", "N,...", "Read only these partitions", true},
      {"-o,--offset", "RANGE",
       "Where to read in each partition: start, end, N, -N (the last N), @TIME, or two of those as A:B, which ends "
       "before B",
       true},
      {"--from-beginning", "", "The same as -o start, which is the default"},
      {"-e,--exit", "", "Stop at the end, as it was when the command started"},
      {"-n,-c,--count,--max-messages", "N", "Stop after printing N records"},
      {"--idle-timeout", "DURATION", "Stop when no record has come for this long"},
      {"--tail", "N", "Print the newest N records of all partitions together, by timestamp, and stop"},
      {"--regex", "", "Each TOPIC is a regular expression for whole names; outside a group it is matched once"},
      {"--key", "KEY", "Print only records with this key, and read only the partition that it hashes to"},
      {"--all-partitions", "", "Look for --key in every partition, as a topic that has grown needs"},
      {"--partitioner", "murmur2|crc32",
       "How the producers hashed --key: as Java and klog do (the default), or as librdkafka does"},
      {"--header", "KEY=VALUE", "Print only records with this header", true},
      {"--grep", "REGEX", "Print only records whose value has a match, as with grep -E in the C locale: . is one byte"},
      {"-f,--format", "FORMAT",
       R"(How to print a record (default: %s\n): %t topic, %p partition, %o offset, %T timestamp, %k key, %s value, )"
       "%h headers, %K and %S the sizes of key and value"},
      {"-K,--key-separator", "SEP", "Print the key and SEP before each value"},
      {"-D,--delimiter", "DELIM", R"(End each record with DELIM (default: \n))"},
      {"-Z,--show-null", "", "Print NULL for a key or value that is null or empty"},
      {"-J,--kcat-json", "", "Print JSON as kcat -J does"},
      {"--parse-value", "", "With --json, embed a value that is a JSON object or array as JSON"},
      {"--read-uncommitted", "", "Also read the records of open and aborted transactions"},
      {"--progress", "", "Draw the progress bar on the terminal even if the records go into a pipe"},
      no_progress_flag,
  };
  return {
      .name = "consume",
      .summary = "Read records from topics",
      .details = "Prints values one a line, from the start, and then waits for more.",
      .positionals =
          {{.name = "TOPIC", .help = "The topics to read", .arity = Arity::one_or_more, .flag = "-t,--topic"}},
      .flags = flags + client_flags(),
      .foreign_flags = {{"--timeout-ms", "stop after a silence with --idle-timeout, such as --idle-timeout 500ms"},
                        {"--property,--formatter-property,--formatter",
                         "print keys with -K SEP, and other fields with -f or --json"},
                        {"--consumer-property,--command-property", "give a client setting with -X KEY=VALUE"},
                        {"--consumer.config,-F", "give the file with --command-config"},
                        {"--isolation-level", "committed records are the default, and --read-uncommitted reads all"},
                        {"--include", "give the expression as TOPIC, with --regex"},
                        {"-G", "join a group with -g GROUP"},
                        {"-C,-q,-u", "leave it out: klog prints only records, and each as soon as no other follows"}},
      .examples = {{"klog consume orders -e", "Print all that a topic holds"},
                   {R"(klog consume orders -o end -f '%p@%o %k: %s\n')", "Follow new records"},
                   {"klog consume orders -o @-1h:end --json --parse-value", "Print the last hour as JSON"},
                   {"klog consume orders --tail 5 --key c42", "Print a key's newest records"},
                   {"klog consume jobs -g mailers --exec ./send-mail --workers 4", "Work through a queue"}},
      .run = consume};
}

}  // namespace klog::cmd
