// What goes into and comes out of a Log.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/ids.h"
#include "runtime/payload.h"

namespace klog::log {

struct Appended {
  Offset base_offset{};
  Offset end_offset{};
  std::optional<Timestamp> log_append_time;
  // A retry: nothing was written, and the fields are the original's, which may not be committed yet.
  bool duplicate = false;
};

enum class UpTo : std::uint8_t { high_watermark, last_stable, end };

struct ReadRequest {
  Offset from{};
  UpTo up_to = UpTo::high_watermark;
  std::size_t max_bytes = 0;
  bool at_least_one = false;  // Give the first batch even if it is larger than `max_bytes`.
  bool takes_seals = false;   // Uncommitted batches may come as file regions, and the receiver checks their seals.
};

// What a batch was when it was read. Until it is committed it can be truncated and overwritten, even in pages that
// sendfile has handed to a socket. Its CRC shows that for all but its offset and epoch, or another batch in its place.
struct Seal {
  Offset base_offset{};
  Epoch leader_epoch{};
  std::uint32_t crc = 0;

  bool operator==(const Seal&) const = default;
  static void fields(auto& self, auto& visit) {
    visit("base_offset", self.base_offset);
    visit("leader_epoch", self.leader_epoch);
    visit("crc", self.crc);
  }
};

struct AbortedTransaction {
  ProducerId producer{};
  Offset first_offset{};
  Offset marker_offset{};
  Offset stable_offset{};  // The last stable offset just after the marker.

  bool operator==(const AbortedTransaction&) const = default;
  static void fields(auto& self, auto& visit) {
    visit("producer", self.producer);
    visit("first_offset", self.first_offset);
    visit("marker_offset", self.marker_offset);
    visit("stable_offset", self.stable_offset);
  }
};

struct Read {
  Payload batches;       // Whole ones, starting with the one that holds `from`.
  Offset next{};         // The offset after the last of them, or `from`.
  bool more = false;     // It stopped early, at `max_bytes` or the end of a segment: waiting would add nothing.
  bool pending = false;  // Nothing was read; read again when `on_ready` is called.
  std::vector<AbortedTransaction> aborted;  // For `last_stable`: those that overlap the batches, by first offset.
  std::vector<Seal> seals;                  // Of the uncommitted batches in file regions, in order.
};

struct EpochEnd {
  Epoch epoch{};
  Offset end_offset{};

  bool operator==(const EpochEnd&) const = default;
};

struct TimedOffset {
  Offset offset{};
  Timestamp timestamp{};
  Epoch leader_epoch{};

  bool operator==(const TimedOffset&) const = default;
};

}  // namespace klog::log
