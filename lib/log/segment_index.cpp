#include "log/segment_index.h"

#include <algorithm>

#include "base/crc32c.h"
#include "log/scanner.h"

namespace klog::log {

Status RebuiltIndex::extend(const File& file, std::string_view path, Offset base, std::uint64_t end,
                            std::int64_t interval) {
  Scanner scanner{file, path, static_cast<std::uint64_t>(indexer.size), end, Scanner::header_window};
  while (true) {
    auto batch = KLOG_TRY(scanner.next());
    if (!batch) return {};
    if (batch->is_control()) batch = KLOG_TRY(scanner.whole());
    indexer.add(BatchInfo::of(*batch, scanner.position()), base, interval, entries);
  }
}

std::optional<std::string> read_index(Disk& disk, const std::string& path, IndexExtent extent) {
  if (extent.size == 0) return std::string{};
  const auto file = disk.open(path, Disk::Open::read_only);
  if (!file || (*file)->size() < extent.size) return std::nullopt;
  std::string entries(extent.size, '\0');
  if ((*file)->read(0, entries).value_or(0) != extent.size || crc32c(entries) != extent.crc) return std::nullopt;
  return entries;
}

void SegmentIndex::finish() {
  summary_.full = true;
  summary_.indexer.index_time(summary_.base, fresh_);
}

template <class Entry>
std::optional<Entries<Entry>> SegmentIndex::entries(IndexKind kind) {
  if (summary_.extents[kind].size == 0) return Entries<Entry>{.fresh = fresh_[kind]};
  const auto& loaded = loaded_.get();
  if (!loaded) return std::nullopt;
  return Entries<Entry>{.stored = (*loaded)[kind], .fresh = fresh_[kind]};
}

std::optional<Entries<OffsetEntry>> SegmentIndex::offsets_from(Offset from) {
  const Entries<OffsetEntry> newest{.fresh = fresh_[IndexKind::offsets]};
  if (newest.size() > 0 && newest[0].relative_offset <= from - summary_.base) return newest;
  return entries<OffsetEntry>(IndexKind::offsets);
}

std::optional<std::uint64_t> SegmentIndex::position_before(Timestamp time) {
  const auto times = entries<TimeEntry>(IndexKind::times);
  const auto offsets = entries<OffsetEntry>(IndexKind::offsets);
  if (!times || !offsets) return std::nullopt;
  const std::size_t earlier = times->count_while([&](TimeEntry entry) { return entry.timestamp <= time; });
  return earlier == 0 ? 0 : floor_position(*offsets, (*times)[earlier - 1].relative_offset);
}

void SegmentIndex::set_loaded(PerIndex<std::string> stored) {
  const std::size_t weight = stored[IndexKind::offsets].size() + stored[IndexKind::times].size();
  loaded_.set(std::make_shared<const PerIndex<std::string>>(std::move(stored)), weight);
}

void SegmentIndex::restore(std::string stored_aborts) {
  stored_aborts_ = std::move(stored_aborts);
  files_exist_ = true;
}

void SegmentIndex::replace(RebuiltIndex rebuilt) {
  KLOG_ASSERT(rebuilt.indexer.size == summary_.indexer.size, rebuilt.indexer.size, summary_.indexer.size);
  summary_.indexer = rebuilt.indexer;
  for (const IndexKind kind : {IndexKind::offsets, IndexKind::times}) {
    summary_.extents[kind] = {};
    fresh_[kind] = std::move(rebuilt.entries[kind]);
  }
  loaded_.reset();
  files_exist_ = false;
  if (summary_.full) finish();
}

bool SegmentIndex::needs_writing() const { return !files_exist_ || !std::ranges::all_of(fresh_, &std::string::empty); }

SegmentSummary SegmentIndex::summary_once_written() const {
  SegmentSummary summary = summary_;
  for (const IndexKind kind : index_kinds) {
    if (fresh_[kind].empty()) continue;
    IndexExtent& extent = summary.extents[kind];
    extent = {.size = extent.size + fresh_[kind].size(), .crc = crc32c(fresh_[kind], extent.crc)};
  }
  return summary;
}

void SegmentIndex::mark_written(const PerIndex<IndexExtent>& extents) {
  for (const IndexKind kind : index_kinds) {
    const std::size_t written = extents[kind].size - summary_.extents[kind].size;
    if (kind == IndexKind::aborts) stored_aborts_.append(fresh_[kind], 0, written);
    fresh_[kind].erase(0, written);
    fresh_[kind].shrink_to_fit();
  }
  summary_.extents = extents;
  loaded_.reset();
  files_exist_ = true;
}

}  // namespace klog::log
