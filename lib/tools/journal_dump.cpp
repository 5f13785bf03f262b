#include "tools/journal_dump.h"

#include "raft/journal_scan.h"

namespace klog::tools {
namespace {

struct JournalDump {
  DumpPrinter& printer;
  const std::function<void(std::uint64_t, std::string_view)>& damage;
  std::int64_t records = 0;

  void write(std::uint64_t position, const raft::Write& write) {
    printer.write(position, write);
    if (const auto& snapshot = write.snapshot) {
      printer.snapshot(position, *snapshot);
      printer.metadata(position, snapshot->last, decode_membership(snapshot->membership));
      data(position, snapshot->last, snapshot->data);
    }
    raft::Index index = write.first;
    for (const raft::Entry& entry : write.entries) {
      const raft::Position place{entry.term, std::exchange(index, index + 1)};
      if (entry.membership) printer.metadata(position, place, decode_membership(*entry.membership));
      if (!entry.data.empty()) data(position, place, entry.data);
      if (!entry.membership && entry.data.empty())
        printer.metadata(position, place, {.kind = "term_opened", .value = "{}"});
    }
  }

  void data(std::uint64_t position, raft::Position place, const Bytes& bytes) {
    const Result<std::vector<Decoded>> decoded = decode_metadata(bytes);
    if (!decoded) return damage(position, fmt::format("at index {}, {}", place.index, decoded.error().cause));
    if (decoded->empty()) printer.metadata(position, place, {.kind = "controller_started", .value = "{}"});
    for (const Decoded& record : *decoded) printer.metadata(position, place, record);
    records += std::ssize(*decoded);
  }
};

}  // namespace

Result<std::int64_t> dump_journal(std::string_view path, const Bytes& content, DumpPrinter& printer,
                                  const std::function<void(std::uint64_t, std::string_view)>& damage) {
  std::vector<std::pair<std::uint64_t, raft::Write>> writes;
  const raft::JournalScan scan = KLOG_TRY(raft::scan_journal(
      path, content, [&](std::uint64_t position, const raft::Write& write) { writes.emplace_back(position, write); }));
  if (scan.good_size > 0) printer.journal(scan.owner);
  JournalDump dump{printer, damage};
  for (const auto& [position, write] : writes) dump.write(position, write);
  if (scan.damage || scan.good_size < content.size()) {
    damage(scan.good_size, scan.damage.value_or("the last write is unfinished, and the node's next start drops it"));
  }
  return dump.records;
}

}  // namespace klog::tools
