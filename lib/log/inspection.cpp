#include "log/inspection.h"

#include <algorithm>

#include "log/scanner.h"

namespace klog::log {
namespace {

// It stays in the processor's cache between the read and the checksum.
constexpr std::uint64_t inspection_window = 256 << 10;

}  // namespace

// The file is open already, so a read that fails has met a bad sector.
Status Inspection::run() {
  Status sound = walk();
  if (sound || sound.error().code == ErrorCode::corrupt_message) return sound;
  return fail(damage_at(path, position, sound.error().cause));
}

// A wrong base offset may only show in that the next batch does not follow on, so each is judged with its successor.
Status Inspection::walk() {
  Scanner scanner{*file, path, position, size, std::min(stop - position + record::header_size, inspection_window)};
  std::optional<record::BatchView> header = KLOG_TRY(scanner.next());
  for (const std::uint64_t from = position; header && position < stop;) {
    if (leaves_straddler && position > from && position + header->size() > stop) break;
    const record::BatchView batch = KLOG_TRY(scanner.verified());
    const Offset first = batch.base_offset(), after = batch.end_offset();
    if (const std::optional<Epoch> epoch = epochs.at(first, end); epoch && *epoch != batch.leader_epoch()) {
      return fail(damage_at(path, position,
                            fmt::format("offset {} is of epoch {}, not {}", first, *epoch, batch.leader_epoch())));
    }
    header = KLOG_TRY(scanner.next());
    const Offset following = header ? header->base_offset() : end;
    const bool fits =
        first >= base && after > next && following >= after && (!gapless || (first <= next && following == after));
    if (!fits) {
      return fail(damage_at(
          path, position,
          fmt::format("a batch of offsets {} to {} lies between {} and {}", first, after - 1, next, following)));
    }
    position = scanner.position();
    next = after;
  }
  return {};
}

}  // namespace klog::log
