#include "tools/segment_dump.h"

#include <algorithm>

#include "base/strings.h"
#include "log/listing.h"
#include "log/scanner.h"
#include "tools/index_check.h"

namespace klog::tools {
namespace {

// A Scanner's words for damage, without the place that it puts before them.
std::string_view what_is_damaged(const Error& error, std::string_view path, std::uint64_t position) {
  return std::string_view{error.cause}.substr(log::damage_at(path, position, "").cause.size());
}

}  // namespace

Status SegmentDump::dump(const std::string& path) {
  end_offset_ = {};
  epoch_ = none_of<Epoch>;
  if (disk_.list(path))
    return dump_directory(path.size() > 1 && path.ends_with('/') ? path.substr(0, path.size() - 1) : path);
  KLOG_TRY(disk_.open(path, Disk::Open::read_only));

  const auto name = log::parse_segment_file_name(std::string_view{path}.substr(path.rfind('/') + 1));
  if (name && name->index) return dump_lone_index(path, name->base, *name->index);
  if (!path.ends_with(log::log_suffix)) {
    return fail(ErrorCode::invalid_input, fmt::format("{} is not named like a segment's file", quote(path)),
                "give a partition's directory, a .log file, or an index under its own name, such as "
                "00000000000000000000.index");
  }
  KLOG_TRY(dump_log(path, name ? name->base : Offset{0}, true));
  return {};
}

Status SegmentDump::dump_directory(const std::string& path) {
  const log::Listing listing = KLOG_TRY(log::Listing::of(disk_, path));
  auto base = listing.segment_after(none_of<Offset>);
  if (!base) {
    return fail(ErrorCode::invalid_input, fmt::format("{} holds no segment", quote(path)),
                "give the directory of one partition, such as orders-0");
  }
  for (; base; base = listing.segment_after(*base)) {
    // Before their log: a running broker only ever indexes what the log has already.
    std::vector<IndexFile> indexes;
    for (const log::IndexKind kind : log::index_kinds) {
      if (!options_.verify || !listing.size_of({.base = *base, .index = kind})) continue;
      std::string index_path = log::join(path, log::segment_file_name(*base, log::index_suffixes[kind]));
      Bytes content = KLOG_TRY(disk_.read_file(index_path));
      indexes.push_back({std::move(index_path), *base, kind, std::move(content)});
    }
    const auto batches =
        KLOG_TRY(dump_log(log::join(path, log::segment_file_name(*base, log::log_suffix)), *base, true));
    for (const IndexFile& index : indexes) dump_index(index, batches, false);
  }
  return {};
}

Status SegmentDump::dump_lone_index(const std::string& path, Offset base, log::IndexKind kind) {
  Bytes content = KLOG_TRY(disk_.read_file(path));
  std::optional<Batches> batches;
  if (options_.verify)
    batches = KLOG_TRY(dump_log(path.substr(0, path.rfind('.')).append(log::log_suffix), base, false));
  dump_index({path, base, kind, std::move(content)}, batches, true);
  return {};
}

Result<std::optional<SegmentDump::Batches>> SegmentDump::dump_log(const std::string& path, Offset base,
                                                                  bool print_batches) {
  end_offset_ = std::max(end_offset_, base);
  const auto file = KLOG_TRY(disk_.open(path, Disk::Open::read_only));
  begin_file(path);
  const std::int64_t damages_before = totals_.damages;
  log::Scanner scanner{*file, path, 0, file->size(), log::Scanner::bulk_window};
  Batches batches;
  while (true) {
    const auto header = scanner.next();
    if (!header && header.error().code != ErrorCode::corrupt_message) return fail(header.error());
    if (!header) damage(scanner.position(), what_is_damaged(header.error(), path, scanner.position()));
    if (!header || !*header) break;
    const record::BatchView batch = KLOG_TRY(scanner.whole());
    if (print_batches) dump_batch(scanner.position(), batch);
    if (options_.verify) batches.push_back(log::BatchInfo::of(batch, scanner.position()));
  }
  if (!options_.verify || totals_.damages > damages_before) return std::nullopt;
  return batches;
}

void SegmentDump::dump_batch(std::uint64_t position, record::BatchView batch) {
  const bool crc_ok = batch.crc_ok();
  printer_.batch(position, batch, crc_ok);
  if (!crc_ok) return damage(position, "the batch does not match its CRC");

  ++totals_.batches;
  totals_.records += batch.record_count();
  if (batch.base_offset() < end_offset_) {
    damage(position, fmt::format("offsets go back from {} to {}", end_offset_, batch.base_offset()));
  } else if (batch.leader_epoch() < epoch_) {
    damage(position, fmt::format("epochs go back from {} to {}", epoch_, batch.leader_epoch()));
  }
  end_offset_ = batch.end_offset();
  epoch_ = batch.leader_epoch();

  if (const auto marker = record::read_marker(batch)) return printer_.marker(position, batch, *marker);
  if (!options_.records && !options_.verify) return;
  if (const Status dumped = dump_records(position, batch); !dumped) damage(position, dumped.error().cause);
}

Status SegmentDump::dump_records(std::uint64_t position, record::BatchView batch) {
  auto reader = KLOG_TRY(record::RecordReader::open(batch));
  Offset lowest = batch.base_offset();
  for (record::Record record; reader.next(record); lowest = record.offset + 1) {
    if (record.offset < lowest || record.offset > batch.last_offset()) {
      return fail(ErrorCode::invalid_record,
                  fmt::format("a record has offset {}, which is out of order", record.offset));
    }
    if (options_.records) printer_.record(position, record);
  }
  return reader.status();
}

void SegmentDump::dump_index(const IndexFile& file, const std::optional<Batches>& batches, bool print_entries) {
  begin_file(file.path);
  switch (file.kind) {
    case log::IndexKind::offsets:
      return dump_entries<log::OffsetEntry>(file, batches, print_entries);
    case log::IndexKind::times:
      return dump_entries<log::TimeEntry>(file, batches, print_entries);
    case log::IndexKind::aborts:
      return dump_entries<log::AbortEntry>(file, batches, print_entries);
  }
}

template <class Entry>
void SegmentDump::dump_entries(const IndexFile& file, const std::optional<Batches>& batches, bool print_entries) {
  // Kafka fills the indexes of its active segment with zeros in advance.
  const std::size_t used = file.content.view().find_last_not_of('\0') + 1;
  std::optional<IndexCheck> check;
  if (batches) check.emplace(file.base, *batches);

  for (std::size_t position = 0; position < used; position += Entry::size) {
    if (file.content.size() - position < Entry::size) return damage(position, "the file ends inside an entry");
    const Entry entry = Entry::load(file.content.data() + position);
    if (print_entries) printer_.entry(position, file.base, entry);
    if (const auto problem = check ? check->problem_with(entry) : std::nullopt) damage(position, *problem);
  }
}

void SegmentDump::begin_file(const std::string& path) {
  path_ = path;
  ++totals_.files;
  printer_.begin_file(path);
}

void SegmentDump::damage(std::uint64_t position, std::string_view what) {
  printer_.damage(position, what);
  if (totals_.damages++ == 0) totals_.first_damage = log::damage_at(printable(path_), position, what);
}

}  // namespace klog::tools
