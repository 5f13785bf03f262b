#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "runtime/runtime.h"

namespace klog::log {

// Keeps records from filling the disk, so that metadata, offsets and deletions can still be written. It measures on a
// worker, and counts what the logs write in between. While nothing is written and there is room, it does nothing.
// Threads: the loop only.
class Space {
 public:
  // Followers and the cleaner go on to half the floor, so that what a leader has taken can still be committed.
  enum class Need : std::uint8_t { records, copies };

  // The floor is `most_kept_free`, or a tenth of the file system if that is less. The first measurement blocks.
  Space(Runtime runtime, std::string directory, std::uint64_t most_kept_free);

  // Fails with `kafka_storage_error`.
  Status check(Need need);
  bool has_room_for(std::uint64_t bytes) const { return left() >= floor_ / 2 + bytes; }
  void spend(std::uint64_t bytes);

 private:
  std::uint64_t left() const { return usable_ - std::min(usable_, spent_); }
  void measure();
  void adopt(const Result<Disk::Space>& space);

  Runtime runtime_;
  std::string directory_;
  std::uint64_t most_kept_free_;
  std::uint64_t floor_ = 0, usable_ = 0;
  std::uint64_t spent_ = 0;  // Since `usable_` was measured.
  bool measuring_ = false, was_low_ = false;
  Timer timer_;
  Lifetime lifetime_;
};

}  // namespace klog::log
