// The small files that klog adds to Kafka's. Each has a version and a checksum.
// Decoding fails with `unsupported_version` for a later release's file, and otherwise with `corrupt_message`.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/uuid.h"
#include "log/cleaning.h"
#include "log/epochs.h"
#include "log/index.h"
#include "log/producers.h"
#include "protocol/fields.h"

namespace klog::log {

// Which topic a partition's directory belongs to.
struct Identity {
  TopicId topic;

  static void fields(auto& self, auto& visit) { visit("topic", self.topic); }
};

// The start of an index file that is known to be right.
struct IndexExtent {
  std::uint64_t size = 0;
  std::uint32_t crc = 0;

  bool operator==(const IndexExtent&) const = default;
  static void fields(auto& self, auto& visit) {
    visit("size", self.size);
    visit("crc", self.crc);
  }
};

// The settled batches of a segment.
struct SegmentSummary {
  Offset base{};
  Timestamp first_timestamp{};  // What its age is counted from.
  bool full = false;            // The next segment has a settled batch.
  Indexer indexer;
  PerIndex<IndexExtent> extents{};
  std::int64_t rewrites = 0;  // By compaction. It tells which staged files are this segment's.

  static void fields(auto& self, auto& visit) {
    visit("base", self.base);
    visit("first_timestamp", self.first_timestamp);
    visit("full", self.full);
    visit("indexer", self.indexer);
    visit("offset_index", self.extents[IndexKind::offsets]);
    visit("time_index", self.extents[IndexKind::times]);
    visit("abort_index", self.extents[IndexKind::aborts]);
    visit("rewrites", self.rewrites, protocol::Tag{0});
  }
};

// All that a log derives from the batches below its recovery point, which are synced and committed.
struct Checkpoint {
  TopicId topic;
  Offset start_offset{};
  Offset recovery_point{};
  std::vector<SegmentSummary> segments;  // If there are none, the first starts at the recovery point.
  std::vector<Epochs::Start> epochs;
  Producers::Table producers;
  Cleaned cleaned;

  static void fields(auto& self, auto& visit) {
    visit("topic", self.topic);
    visit("start_offset", self.start_offset);
    visit("recovery_point", self.recovery_point);
    visit("segments", self.segments);
    visit("epochs", self.epochs);
    visit("producers", self.producers);
    visit("cleaned", self.cleaned, protocol::Tag{0});
  }
};

struct HighWatermarks {
  std::map<std::pair<TopicId, PartitionId>, Offset> offsets;

  static void fields(auto& self, auto& visit) { visit("offsets", self.offsets); }
};

// The envelope of them all. `name` is for errors.
std::string wrap_state(const Payload& state);
Result<Bytes> unwrap_state(const Bytes& file, std::string_view name);

// For Identity, Checkpoint and HighWatermarks.
template <class State>
std::string encode_state(const State& state);
template <class State>
Result<State> read_state(Disk& disk, const std::string& path);

}  // namespace klog::log
