#include "tools/segment_dump.h"

#include <algorithm>
#include <filesystem>

#include "base/strings.h"
#include "log/names.h"
#include "tools/batch_search.h"
#include "tools/index_check.h"
#include "tools/journal_dump.h"

namespace klog::tools {
namespace {

constexpr std::string_view journal_file_name = "journal", journal_directory_name = "metadata";
constexpr std::string_view kraft_snapshot_suffix = ".checkpoint";

std::optional<TopicPartition> partition_holding(const std::string& path) {
  std::error_code ignored;
  const auto directory = std::filesystem::absolute(path, ignored).lexically_normal().parent_path();
  return log::parse_directory_name(directory.filename().string());
}

// A Scanner's words for damage, without the place that it puts before them.
std::string_view what_is_damaged(const Error& error, std::string_view path, std::uint64_t position) {
  return std::string_view{error.cause}.substr(log::damage_at(path, position, "").cause.size());
}

}  // namespace

Status SegmentDump::dump(const std::string& path) {
  if (!disk_.list(path)) return dump_file(path);
  const std::int64_t files_before = totals_.files;
  KLOG_TRY(dump_directory(path.size() > 1 && path.ends_with('/') ? path.substr(0, path.size() - 1) : path, true));
  if (totals_.files > files_before) return {};
  return fail(ErrorCode::invalid_input, fmt::format("{} holds no segment", quote(path)),
              "give a broker's data directory, or that of one partition, such as orders-0");
}

Status SegmentDump::dump_file(const std::string& path) {
  KLOG_TRY(disk_.open(path, Disk::Open::read_only));
  forget_order();
  const std::string_view name = std::string_view{path}.substr(path.rfind('/') + 1);
  if (name == journal_file_name) return dump_journal_file(path);
  if (const auto file = log::parse_segment_file_name(name)) {
    return file->index ? dump_lone_index(path, file->base, *file->index)
                       : dump_segment(path.substr(0, path.rfind('.')), file->base);
  }
  if (!name.ends_with(log::log_suffix) && !name.ends_with(kraft_snapshot_suffix)) {
    return fail(ErrorCode::invalid_input, fmt::format("{} is not named like a segment's file", quote(path)),
                "give a directory, a .log file, metadata/journal, or an index under its own name, such as "
                "00000000000000000000.index");
  }
  KLOG_TRY(dump_log(path, std::nullopt, true));
  return {};
}

// Names sort as offsets do. Segments come last, so that nothing between two of them resets the check of their order.
Status SegmentDump::dump_directory(const std::string& path, bool descend) {
  const std::vector<Disk::Entry> entries = KLOG_TRY(disk_.list(path));
  std::vector<Offset> bases;
  for (const auto& [name, is_directory, size] : entries) {
    if (is_directory) {
      const bool holds_log = name == journal_directory_name || log::parse_directory_name(name);
      if (descend && holds_log) KLOG_TRY(dump_directory(log::join(path, name), false));
    } else if (name == journal_file_name || name.ends_with(kraft_snapshot_suffix)) {
      KLOG_TRY(dump_file(log::join(path, name)));
    } else if (const auto file = log::parse_segment_file_name(name); file && !file->index) {
      bases.push_back(file->base);
    }
  }
  forget_order();
  for (const Offset base : bases) {
    // A running broker may have cleaned the segment away since the listing.
    Status dumped = dump_segment(log::join(path, log::segment_file_name(base, "")), base);
    if (!dumped && dumped.error().code != ErrorCode::not_found) return dumped;
  }
  return {};
}

Status SegmentDump::dump_segment(const std::string& stem, Offset base) {
  // Before their log: a running broker only ever indexes what the log has already.
  std::vector<IndexFile> indexes;
  for (const log::IndexKind kind : log::index_kinds) {
    if (!options_.verify) break;
    std::string path = stem + std::string{log::index_suffixes[kind]};
    Result<Bytes> content = disk_.read_file(path);
    if (!content && content.error().code != ErrorCode::not_found) return fail(content.error());
    if (content) indexes.push_back({std::move(path), base, kind, *std::move(content)});
  }
  const auto batches = KLOG_TRY(dump_log(stem + std::string{log::log_suffix}, base, true));
  for (const IndexFile& index : indexes) dump_index(index, batches, false);
  return {};
}

Status SegmentDump::dump_journal_file(const std::string& path) {
  const Bytes content = KLOG_TRY(disk_.read_file(path));
  begin_file(path);
  totals_.records += KLOG_TRY(dump_journal(path, content, printer_, std::bind_front(&SegmentDump::damage, this)));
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

Result<std::optional<SegmentDump::Batches>> SegmentDump::dump_log(const std::string& path, std::optional<Offset> base,
                                                                  bool print_batches) {
  base_ = base;
  skipper_.reset();
  end_offset_ = std::max(end_offset_, base.value_or(Offset{0}));
  const auto file = KLOG_TRY(disk_.open(path, Disk::Open::read_only));
  begin_file(path);
  const std::int64_t damages_before = totals_.damages;
  const std::uint64_t end = file->size();
  log::Scanner scanner{*file, path, 0, end, log::Scanner::bulk_window};
  Batches batches;
  while (true) {
    const std::optional<record::BatchView> batch = KLOG_TRY(next_sound_batch(*file, end, scanner));
    if (!batch) break;
    if (print_batches) dump_batch(scanner.position(), *batch);
    if (options_.verify) batches.push_back(log::BatchInfo::of(*batch, scanner.position()));
  }
  if (!options_.verify || totals_.damages > damages_before) return std::nullopt;
  return batches;
}

// The length of a bad batch may be the very thing that is wrong, so the next one is searched for.
Result<std::optional<record::BatchView>> SegmentDump::next_sound_batch(const File& file, std::uint64_t end,
                                                                       log::Scanner& scanner) {
  while (true) {
    const auto header = scanner.next();
    if (header ? !*header : header.error().code != ErrorCode::corrupt_message) return header;
    const std::uint64_t position = scanner.position();
    if (header) {
      const record::BatchView batch = KLOG_TRY(scanner.whole());
      if (batch.crc_ok()) return batch;
      printer_.batch(position, batch, false);
    }
    const std::uint64_t next = KLOG_TRY(
        find_sound_batch(file, position + 1, end, base_ || position > 0 ? std::optional{end_offset_} : std::nullopt));
    const std::string_view what =
        header ? "the batch does not match its CRC" : what_is_damaged(header.error(), path_, position);
    after_damage_ = true;
    damage(position, next < end ? fmt::format("{}, and the next good batch is at {}", what, next) : std::string{what});
    scanner.seek(next);
  }
}

void SegmentDump::dump_batch(std::uint64_t position, record::BatchView batch) {
  printer_.batch(position, batch, true);
  ++totals_.batches;
  totals_.records += batch.record_count();
  check_order(position, batch);

  if (const auto marker = record::read_marker(batch)) return printer_.marker(position, batch, *marker);
  if (!options_.records && !options_.verify) return;
  if (const Status dumped = dump_records(position, batch); !dumped) damage(position, dumped.error().cause);
}

// The CRC covers neither offset nor epoch. A skip is what compaction leaves, unless the next batch takes it back.
void SegmentDump::check_order(std::uint64_t position, record::BatchView batch) {
  const Offset first = batch.base_offset();
  const std::optional<Skipper> skipper = std::exchange(skipper_, std::nullopt);
  const bool after_damage = std::exchange(after_damage_, false);
  if (base_ && first > *base_ && first - *base_ > std::numeric_limits<std::int32_t>::max()) {
    return damage(position, fmt::format("offset {} is too far from the segment's first, {}", first, *base_));
  }
  if (first < end_offset_ && skipper && first > skipper->from) {
    damage(skipper->position,
           fmt::format("offsets skip ahead from {}, and the next batch goes back to {}", skipper->from, first));
  } else if (first < end_offset_) {
    damage(position, fmt::format("offsets go back from {} to {}", end_offset_, first));
  } else if (batch.leader_epoch() < epoch_) {
    damage(position, fmt::format("epochs go back from {} to {}", epoch_, batch.leader_epoch()));
  } else if (first > end_offset_ && !after_damage && (base_ || position > 0)) {
    skipper_ = {position, end_offset_};
  }
  end_offset_ = batch.end_offset();
  epoch_ = batch.leader_epoch();
}

Status SegmentDump::dump_records(std::uint64_t position, record::BatchView batch) {
  auto reader = KLOG_TRY(record::RecordReader::open(batch));
  Offset lowest = batch.base_offset();
  for (record::Record record; reader.next(record); lowest = record.offset + 1) {
    if (record.offset < lowest || record.offset > batch.last_offset()) {
      return fail(ErrorCode::invalid_record,
                  fmt::format("a record has offset {}, which is out of order", record.offset));
    }
    if (options_.records) printer_.record(position, record, decode_internal(content_, record, batch.is_control()));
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

void SegmentDump::forget_order() {
  end_offset_ = {};
  epoch_ = none_of<Epoch>;
}

void SegmentDump::begin_file(const std::string& path) {
  path_ = path;
  ++totals_.files;
  std::optional<TopicPartition> partition = partition_holding(path);
  const LogContent by_topic = partition ? content_of_topic(partition->topic) : LogContent::plain;
  content_ = options_.content.value_or(path.ends_with(kraft_snapshot_suffix) ? LogContent::metadata : by_topic);
  printer_.begin_file(path, std::move(partition));
}

void SegmentDump::damage(std::uint64_t position, std::string_view what) {
  printer_.damage(position, what);
  if (totals_.damages++ == 0) totals_.first_damage = log::damage_at(printable(path_), position, what);
}

}  // namespace klog::tools
