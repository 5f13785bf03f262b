#include "cmd/commands.h"
#include "cmd/output.h"
#include "runtime/posix_disk.h"
#include "tools/segment_dump.h"

namespace klog::cmd {
namespace {

Result<int> dump_segment(const Arguments& args) {
  PosixDisk disk;
  tools::DumpPrinter printer{args.json(), print};
  tools::SegmentDump dump{disk, printer, {.records = args.has("--records"), .verify = args.has("--verify")}};
  for (const std::string& path : args.all("PATH")) {
    const Status dumped = dump.dump(path);
    printer.flush();
    if (!dumped) return fail(dumped.error());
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
          .summary = "Print and check a partition's files, klog's or Kafka's",
          .details =
              "Needs no broker and never writes. Each line starts with a position in its file. Lengths, CRCs "
              "and the order of offsets and epochs are always checked; on damage, all that is good is printed "
              "and the exit status is 4.\n"
              "Text output escapes keys and values that are not printable. JSON output has their exact bytes.",
          .positionals = {{.name = "PATH",
                           .help = "A partition's directory, or a .log, .index, .timeindex or .txnindex file",
                           .arity = Arity::one_or_more}},
          .flags = {{"--records,--print-data-log", "", "Print each record under its batch"},
                    {"--verify", "", "Also parse every record, and check indexes against their log"}},
          .examples = {{"klog dump-segment data/orders-0", "List the batches of a partition"},
                       {"klog dump-segment data/orders-0/00000000000000000000.log --records --json",
                        "Print one segment's records"},
                       {"klog dump-segment data/orders-* --verify >/dev/null", "Look for damage in a topic"}},
          .run = dump_segment};
}

}  // namespace klog::cmd
