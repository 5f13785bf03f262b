// What a partition keeps in object storage. docs/tiered-storage.md has the rules.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "base/ids.h"

namespace klog::metadata {

// Rises with every change to any partition's tier. It is also a leader's licence for one upload, and that object's
// name.
enum class Revision : std::int64_t {};

}  // namespace klog::metadata

template <>
inline constexpr bool klog::is_id<klog::metadata::Revision> = true;

namespace klog::metadata {

// Every node has them all in memory. Leaders upload no more while the cluster has this many.
inline constexpr std::size_t max_remote_segments = 1'000'000;

struct RemoteSegment {
  Revision revision{};
  Offset base{}, end{};
  std::uint64_t size = 0;
  Timestamp max_timestamp = none_of<Timestamp>;
  Timestamp uploaded_at{};
  Epoch last_epoch{};  // Of its last batch.

  bool operator==(const RemoteSegment&) const = default;
  static void fields(auto& self, auto& visit) {
    visit("revision", self.revision);
    visit("base", self.base);
    visit("end", self.end);
    visit("size", self.size);
    visit("max_timestamp", self.max_timestamp);
    visit("uploaded_at", self.uploaded_at);
    visit("last_epoch", self.last_epoch);
  }
};

struct Tier {
  Offset end() const { return segments.empty() ? start : segments.back().end; }
  // The segment that holds `offset` or follows it, and all later ones.
  std::span<const RemoteSegment> from(Offset offset) const {
    return {std::ranges::upper_bound(segments, offset, {}, &RemoteSegment::end), segments.end()};
  }

  Revision revision{};
  Epoch leader_epoch = none_of<Epoch>;  // Whose licence the revision is.
  Offset start{};                       // The records below it are deleted, or were never uploaded.
  Offset forsaken{};                    // Where it ended when tiering was last turned off.
  std::vector<RemoteSegment> segments;  // Each starts where the one before ends.
  std::uint64_t size = 0;               // Of them all.

  bool operator==(const Tier&) const = default;
};

}  // namespace klog::metadata
