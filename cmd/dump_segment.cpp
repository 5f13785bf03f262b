#include "cmd/commands.h"
#include "cmd/output.h"
#include "runtime/posix_disk.h"
#include "tools/segment_dump.h"

namespace klog::cmd {
namespace {

Result<int> dump_segment(const Arguments& args) {
  using tools::LogContent;
  const auto content = KLOG_TRY(args.choice<LogContent>("--decode", {{"offsets", LogContent::offsets},
                                                                     {"transactions", LogContent::transactions},
                                                                     {"metadata", LogContent::metadata},
                                                                     {"none", LogContent::plain}}));
  if (content && !args.has("--records")) return usage_error("--decode applies only to --records", "add --records");

  PosixDisk disk;
  if (!args.has("--verify")) end_on_closed_pipe();
  tools::DumpPrinter printer{args.json(), print};
  tools::SegmentDump dump{
      disk, printer, {.records = args.has("--records"), .verify = args.has("--verify"), .content = content}};
  for (const std::string& path : args.all("PATH")) {
    const Status dumped = dump.dump(path);
    printer.flush();
    if (dumped) continue;
    if (const auto& damage = dump.totals().first_damage) warn(damage->cause);
    return fail(dumped.error());
  }

  const auto& totals = dump.totals();
  if (totals.first_damage) {
    Error damage = *totals.first_damage;
    if (totals.damages > 1) damage.cause += fmt::format(" (the first of {} places)", totals.damages);
    report(damage);
    return exit_problem_found;
  }
  if (args.has("--verify")) {
    note(fmt::format("No damage. Files: {}, batches: {}, records: {}.", totals.files, totals.batches, totals.records));
  }
  return exit_done;
}

}  // namespace

Command dump_segment_command() {
  return {.name = "dump-segment",
          .summary = "Print and check a broker's logs on disk, klog's or Kafka's",
          .details =
              "Needs no broker and never writes. Each line starts with a position in its file. Lengths, CRCs "
              "and the order of offsets and epochs are always checked; on damage, all that is good is printed "
              "and the exit status is 4.\n"
              "Text output escapes keys and values that are not printable. JSON output has their exact bytes. The "
              "records of groups, transactions and the metadata log are decoded. Those of Kafka's metadata log can "
              "hold passwords, which are printed like any other bytes.",
          .positionals = {{.name = "PATH",
                           .help = "A data directory, a partition's directory, a .log or index file, metadata/journal, "
                                   "or a metadata snapshot of Kafka's",
                           .arity = Arity::one_or_more,
                           .flag = "--files"}},
          .flags = {{"--records,--print-data-log", "", "Print each record under its batch"},
                    {"--verify", "", "Also parse every record, and check indexes against their log"},
                    {"--decode", "offsets|transactions|metadata|none",
                     "What the records are (default: as the name of their directory says)"}},
          .examples = {{"klog dump-segment data/orders-0", "List the batches of a partition"},
                       {"klog dump-segment data/orders-0/00000000000000000000.log --records --json",
                        "Print one segment's records"},
                       {"klog dump-segment data/__consumer_offsets-* --records", "Show what groups have committed"},
                       {"klog dump-segment data/metadata", "Show every change to brokers, topics and leaders"},
                       {"klog dump-segment data --verify >/dev/null", "Look for damage in all of a broker's logs"}},
          .run = dump_segment};
}

}  // namespace klog::cmd
