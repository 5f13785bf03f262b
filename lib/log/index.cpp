#include "log/index.h"

#include <limits>

#include "base/endian.h"

namespace klog::log {
namespace {

// Segments roll before numbers outgrow an entry, except across a huge gap or while a roll is held back.
constexpr bool fits_entry(std::int64_t number) { return number <= std::numeric_limits<std::int32_t>::max(); }

}  // namespace

OffsetEntry OffsetEntry::load(const char* from) {
  return {.relative_offset = load_big<std::int32_t>(from), .position = load_big<std::int32_t>(from + 4)};
}

void OffsetEntry::append_to(std::string& index) const {
  append_big(index, relative_offset);
  append_big(index, position);
}

TimeEntry TimeEntry::load(const char* from) {
  return {.timestamp = load_big<Timestamp>(from), .relative_offset = load_big<std::int32_t>(from + 8)};
}

void TimeEntry::append_to(std::string& index) const {
  append_big(index, timestamp);
  append_big(index, relative_offset);
}

AbortEntry AbortEntry::load(const char* from) {
  return {.version = load_big<std::int16_t>(from),
          .transaction = {.producer = load_big<ProducerId>(from + 2),
                          .first_offset = load_big<Offset>(from + 10),
                          .marker_offset = load_big<Offset>(from + 18),
                          .stable_offset = load_big<Offset>(from + 26)}};
}

void AbortEntry::append_to(std::string& index) const {
  append_big(index, version);
  append_big(index, transaction.producer);
  append_big(index, transaction.first_offset);
  append_big(index, transaction.marker_offset);
  append_big(index, transaction.stable_offset);
}

void Indexer::add(const BatchInfo& batch, Offset segment_base, std::int64_t interval, PerIndex<std::string>& entries) {
  const Offset last_offset = batch.end_offset - 1;
  gapless_end = batch.base_offset == (size == 0 ? segment_base : gapless_end) ? batch.end_offset : none_of<Offset>;
  if (batch.max_timestamp > max_timestamp) {
    max_timestamp = batch.max_timestamp;
    offset_of_max_timestamp = last_offset;
  }
  const std::int64_t position = std::exchange(size, size + batch.size);
  if (position - last_indexed_position <= interval) return;
  if (!fits_entry(position) || !fits_entry(last_offset - segment_base)) return;

  last_indexed_position = position;
  OffsetEntry{.relative_offset = static_cast<std::int32_t>(last_offset - segment_base),
              .position = static_cast<std::int32_t>(position)}
      .append_to(entries[IndexKind::offsets]);
  index_time(segment_base, entries);
}

void Indexer::index_time(Offset segment_base, PerIndex<std::string>& entries) {
  if (max_timestamp <= last_indexed_timestamp || !fits_entry(offset_of_max_timestamp - segment_base)) return;
  last_indexed_timestamp = max_timestamp;
  TimeEntry{.timestamp = max_timestamp,
            .relative_offset = static_cast<std::int32_t>(offset_of_max_timestamp - segment_base)}
      .append_to(entries[IndexKind::times]);
}

}  // namespace klog::log
