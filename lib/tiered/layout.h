// The objects of a remote segment: their names, and what its index holds. docs/tiered-storage.md describes them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "log/export.h"
#include "metadata/records.h"

namespace klog::tiered {

// "v1/CLUSTER/TOPIC/PARTITION/BASE-REVISION", with ".log" for the batches and ".meta" for their index.
struct SegmentName {
  static SegmentName of(Uuid cluster, metadata::PartitionKey key, const metadata::RemoteSegment& segment) {
    return {cluster, key, segment.revision, segment.base};
  }
  // Nothing for an object that this release would not have written.
  static std::optional<SegmentName> parse(std::string_view object);

  std::string batches() const;
  std::string index() const;

  Uuid cluster;
  metadata::PartitionKey key;
  metadata::Revision revision{};
  Offset base{};

  auto operator<=>(const SegmentName&) const = default;
  static void fields(auto& self, auto& visit) {
    visit("cluster", self.cluster);
    visit("key", self.key);
    visit("revision", self.revision);
    visit("base", self.base);
  }
};

std::string prefix_of(Uuid cluster);
std::string prefix_of(Uuid cluster, metadata::PartitionKey key);

// Whole batches that are read, checked and cached as one. Its CRC covers the offsets and epochs that theirs leave out.
struct Chunk {
  Offset end{};
  std::uint64_t position = 0;
  std::uint32_t size = 0;
  std::uint32_t crc = 0;
  Timestamp max_timestamp = none_of<Timestamp>;

  static void fields(auto& self, auto& visit) {
    visit("end", self.end);
    visit("position", self.position);
    visit("size", self.size);
    visit("crc", self.crc);
    visit("max_timestamp", self.max_timestamp);
  }
};

struct RemoteIndex {
  // Fails with `corrupt_message` unless the bytes are the sound index of that very segment, or with
  // `unsupported_version` for a later release's.
  static Result<RemoteIndex> decode(const Bytes& bytes, const SegmentName& name,
                                    const metadata::RemoteSegment& segment);
  std::string encode() const;

  // The number of the one that holds `offset` or follows it. The segment must end after it.
  std::size_t chunk_at(Offset offset) const;

  SegmentName name;
  std::vector<Chunk> chunks;
  // All that overlap the segment, by first offset. So no read has to look at another segment.
  std::vector<log::AbortedTransaction> aborted;
  log::Prelude prelude;  // For a log that goes on from the end.

  static void fields(auto& self, auto& visit) {
    visit("name", self.name);
    visit("chunks", self.chunks);
    visit("aborted", self.aborted);
    visit("epochs", self.prelude.epochs);
    visit("producers", self.prelude.producers);
  }
};

}  // namespace klog::tiered
