#include <span>

#include <fmt/ranges.h>

#include "base/json_writer.h"
#include "base/strings.h"
#include "base/units.h"
#include "cmd/client_flags.h"
#include "cmd/commands.h"
#include "cmd/output.h"
#include "runtime/posix/process.h"
#include "tools/transaction_report.h"

namespace klog::cmd {
namespace {

using client::TransactionInfo, tools::TransactionReport;

// A member of what the coordinator knows, if one does.
template <class T>
std::optional<T> known_of(const TransactionReport& report, T TransactionInfo::* member) {
  return report.info ? std::optional<T>{(*report.info).*member} : std::nullopt;
}

std::string transaction_json(const TransactionReport& report, std::optional<bool> aborted = std::nullopt) {
  std::string line;
  JsonWriter json{line};
  json.begin_object().field("transactional_id", known_of(report, &TransactionInfo::id));
  json.field("state", known_of(report, &TransactionInfo::state));
  json.field("coordinator", known_of(report, &TransactionInfo::coordinator));
  json.field("producer_id", report.producer_id);
  json.field("producer_epoch", known_of(report, &TransactionInfo::producer_epoch));
  json.field("timeout_ms", report.info ? std::optional{to_millis(report.info->timeout)} : std::nullopt);
  json.field("start_timestamp", known_of(report, &TransactionInfo::started)).key("partitions").begin_array();
  const TransactionInfo info = report.info.value_or(TransactionInfo{});
  for (const auto& [topic, partition] : info.partitions) {
    json.begin_object().field("topic", topic).field("partition", partition).end_object();
  }
  json.end_array().key("hanging").begin_array();
  for (const client::OpenWrite& write : report.hanging) {
    json.begin_object().field("topic", write.partition.topic).field("partition", write.partition.partition);
    json.field("start_offset", write.start).field("last_timestamp", write.last_written).end_object();
  }
  json.end_array();
  if (aborted) json.field("aborted", *aborted);
  json.end_object();
  return line;
}

std::string time_open(const TransactionInfo& info) {
  if (!info.started) return "-";
  return format_duration(from_millis(std::max<std::int64_t>(raw(posix::wall_time()) - raw(*info.started), 0)));
}

std::string partitions_or_dash(const auto& partitions) {
  return partitions.empty() ? "-" : fmt::format("{}", fmt::join(partitions, " "));
}

std::vector<TopicPartition> hanging_partitions(const TransactionReport& report) {
  std::vector<TopicPartition> partitions;
  for (const client::OpenWrite& write : report.hanging) partitions.push_back(write.partition);
  return partitions;
}

void print_transaction_table(std::span<const TransactionReport> reports) {
  Table table{{"ID", "STATE", "PRODUCER", "COORDINATOR", "OPEN", "HANGING"}};
  for (const TransactionReport& report : reports) {
    const std::string hanging = partitions_or_dash(hanging_partitions(report));
    if (const auto& info = report.info) {
      table.add(info->id, info->state, report.producer_id, info->coordinator, time_open(*info), hanging);
    } else {
      table.add("-", "-", report.producer_id, "-", "-", hanging);
    }
  }
  table.print();
}

void print_transaction(const TransactionReport& report) {
  print_line(fmt::format("Producer     {}", report.producer_id));
  if (const auto& info = report.info) {
    print_line(fmt::format("Epoch        {}", info->producer_epoch));
    print_line(fmt::format("Id           {}", printable(info->id)));
    print_line(fmt::format("State        {}", printable(info->state)));
    print_line(fmt::format("Coordinator  {}", info->coordinator));
    print_line(fmt::format("Timeout      {}", format_duration(info->timeout)));
    print_line(fmt::format("Open for     {}", time_open(*info)));
    print_line(fmt::format("Partitions   {}", printable(partitions_or_dash(info->partitions))));
  }
  for (const client::OpenWrite& write : report.hanging) {
    print_line(printable(fmt::format("Hanging      on {}, from offset {}", write.partition, write.start)));
  }
}

Result<int> list_txns(const Arguments& args) {
  const client::Settings settings = KLOG_TRY(client_settings(args));
  tools::AdminSession session{settings};
  std::vector<TransactionReport> reports = KLOG_TRY(tools::report_transactions(session.admin));
  std::erase_if(reports, [&](const TransactionReport& report) {
    const bool open = report.info && report.info->open();
    return report.hanging.empty() && (args.has("--hanging") || (args.has("--open") && !open));
  });
  if (!args.json()) print_transaction_table(reports);
  for (const TransactionReport& report : reports) {
    if (args.json()) print_line(transaction_json(report));
    if (report.hanging.empty()) continue;
    note(fmt::format("A transaction hangs; `klog txns abort --producer-id {}` ends it.", report.producer_id));
  }
  return exit_done;
}

// Gives the producer id, if that is what names the transaction.
Result<std::optional<std::int64_t>> named_producer_id(const Arguments& args) {
  if (args.has("ID") != args.has("--producer-id")) return args.integer<std::int64_t>("--producer-id");
  return usage_error("which transaction is meant is not clear", "give either its transactional id or --producer-id");
}

Result<TransactionReport> named_transaction(client::BlockingAdmin& admin, const Arguments& args) {
  const std::optional<std::int64_t> producer = KLOG_TRY(named_producer_id(args));
  return producer ? tools::report_producer(admin, ProducerId{*producer})
                  : tools::report_transaction(admin, args.all("ID").front());
}

Result<int> describe_txn(const Arguments& args) {
  const client::Settings settings = KLOG_TRY(client_settings(args));
  tools::AdminSession session{settings};
  const TransactionReport report = KLOG_TRY(named_transaction(session.admin, args));
  args.json() ? print_line(transaction_json(report)) : print_transaction(report);
  return exit_done;
}

Result<int> abort_txn(const Arguments& args) {
  const client::Settings settings = KLOG_TRY(client_settings(args));
  KLOG_TRY(named_producer_id(args));
  const std::string owner = args.has("ID") ? quote(args.all("ID").front()) : "producer " + *args.text("--producer-id");
  // The question comes first, so that what is aborted is not what was open some minutes ago.
  KLOG_TRY(confirm_on_cluster(args, settings, fmt::format("Abort the transaction of {} on", owner)));
  tools::AdminSession session{settings};
  const TransactionReport report = KLOG_TRY(named_transaction(session.admin, args));
  KLOG_TRY(tools::abort_transaction(session, report));

  const bool fenced = report.info && report.info->open();
  const bool aborted = fenced || !report.hanging.empty();
  if (args.json()) print_line(transaction_json(report, aborted));
  // A producer that still runs may have committed between the look and the fence.
  note(fenced    ? fmt::format("The producer of {} is fenced, and what it still had open was aborted.", owner)
       : aborted ? fmt::format("The transaction of {} was aborted.", owner)
                 : fmt::format("No transaction of {} is open.", owner));
  return exit_done;
}

}  // namespace

Command txns_command() {
  const std::vector<Positional> id{
      {.name = "ID", .help = "The transactional id", .arity = Arity::optional, .flag = "--transactional-id"}};
  const std::vector<Flag> by_producer{{"--producer-id", "N", "In place of ID, which a hanging transaction may lack"}};
  const std::vector<Flag> filters{{"--open", "", "Only transactions that are open or hang"},
                                  {"--hanging", "", "Only transactions that hang"}};
  const std::vector<Flag> yes{yes_flag};
  Command list{
      .name = "list",
      .summary = "List the transactional ids, and the transactions that hang",
      .details =
          "A transaction hangs if it is open on a partition that its coordinator does not count. No timeout ends it, "
          "and consumers of committed records cannot get past it.",
      .flags = filters + client_flags(),
      .examples = {{"klog txns list --open", "Find out what holds consumers up"}},
      .run = list_txns};
  Command describe{.name = "describe",
                   .summary = "Show a transaction's state and partitions",
                   .positionals = id,
                   .flags = by_producer + client_flags(),
                   .examples = {{"klog txns describe klog-pipe-shout", "Look at a pipe's transaction"}},
                   .run = describe_txn};
  Command abort{
      .name = "abort",
      .summary = "Abort a transaction that is open or hangs",
      .details =
          "An open transaction is aborted by fencing its producer, which fails if it still runs. A hanging one gets "
          "an abort marker on each of its partitions. Without either, nothing happens.",
      .positionals = id,
      .flags = by_producer + yes + client_flags(),
      .examples = {{"klog txns abort nightly-import", "Do not wait for a dead producer's timeout"},
                   {"klog txns abort --producer-id 1042", "End a transaction that no coordinator knows"}},
      .run = abort_txn};
  return {.name = "txns",
          .summary = "Inspect transactions, and abort those that hang",
          .examples = {{"klog txns list --open", "Find out what holds consumers up"}},
          .subcommands = {std::move(list), std::move(describe), std::move(abort)},
          .default_subcommand = "list"};
}

}  // namespace klog::cmd
