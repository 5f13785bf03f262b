// The three index files beside a segment, in Kafka's formats. Offsets in the first two are relative to its base.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "log/batch_info.h"
#include "log/types.h"
#include "protocol/fields.h"

namespace klog::log {

enum class IndexKind : std::uint8_t { offsets, times, aborts };
inline constexpr std::array index_kinds{IndexKind::offsets, IndexKind::times, IndexKind::aborts};

template <class T>
struct PerIndex : std::array<T, index_kinds.size()> {
  constexpr T& operator[](IndexKind kind) { return this->at(std::to_underlying(kind)); }
  constexpr const T& operator[](IndexKind kind) const { return this->at(std::to_underlying(kind)); }
};

// The batch at `position` ends with this offset.
struct OffsetEntry {
  static constexpr std::size_t size = 8;
  static OffsetEntry load(const char* from);
  void append_to(std::string& index) const;

  std::int32_t relative_offset = 0;
  std::int32_t position = 0;
};

// No record before the batch that ends with this offset is as late as `timestamp`.
struct TimeEntry {
  static constexpr std::size_t size = 12;
  static TimeEntry load(const char* from);
  void append_to(std::string& index) const;

  Timestamp timestamp{};
  std::int32_t relative_offset = 0;
};

struct AbortEntry {
  static constexpr std::size_t size = 34;
  static AbortEntry load(const char* from);
  void append_to(std::string& index) const;

  std::int16_t version = 0;
  AbortedTransaction transaction;
};

// Entries in their file format, in two pieces: those from the file, then those not written yet.
template <class Entry>
struct Entries {
  std::size_t size() const { return (stored.size() + fresh.size()) / Entry::size; }
  Entry operator[](std::size_t index) const {
    const std::size_t at = index * Entry::size;
    return Entry::load(at < stored.size() ? stored.data() + at : fresh.data() + (at - stored.size()));
  }
  // How many entries satisfy `holds`, which is true of a prefix.
  std::size_t count_while(auto holds) const {
    std::size_t low = 0;
    for (std::size_t high = size(); low < high;) {
      const std::size_t middle = low + (high - low) / 2;
      if (holds((*this)[middle])) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  std::string_view stored, fresh;
};

// The position of a batch at or before the one that holds the offset.
inline std::uint64_t floor_position(const Entries<OffsetEntry>& offsets, std::int64_t relative_offset) {
  const std::size_t before =
      offsets.count_while([&](OffsetEntry entry) { return entry.relative_offset <= relative_offset; });
  return before == 0 ? 0 : static_cast<std::uint64_t>(offsets[before - 1].position);
}

// Chooses the entries of a segment's offset and time indexes, batch by batch, as Kafka does.
struct Indexer {
  void add(const BatchInfo& batch, Offset segment_base, std::int64_t interval, PerIndex<std::string>& entries);
  // Indexes the largest timestamp if it is new. Kafka expects to find it in the last entry of a full segment.
  void index_time(Offset segment_base, PerIndex<std::string>& entries);

  std::int64_t size = 0;  // Of the batches so far.
  std::int64_t last_indexed_position = 0;
  Timestamp last_indexed_timestamp = none_of<Timestamp>;
  Timestamp max_timestamp = none_of<Timestamp>;
  Offset offset_of_max_timestamp{};
  Offset gapless_end = none_of<Offset>;  // Set while each batch has started where the one before ended.

  static void fields(auto& self, auto& visit) {
    visit("size", self.size);
    visit("last_indexed_position", self.last_indexed_position);
    visit("last_indexed_timestamp", self.last_indexed_timestamp);
    visit("max_timestamp", self.max_timestamp);
    visit("offset_of_max_timestamp", self.offset_of_max_timestamp);
    visit("gapless_end", self.gapless_end, protocol::Tag{0});
  }
};

}  // namespace klog::log
