#include "log/space.h"

#include <algorithm>
#include <limits>

#include "base/units.h"

namespace klog::log {
namespace {

constexpr Duration measuring_interval = 250ms;
// Others write to the same file system, such as the rest of a dev cluster.
constexpr std::uint64_t parts_of_the_room = 16;

std::string size_in_words(std::uint64_t bytes) { return format_size(static_cast<std::int64_t>(bytes)); }

}  // namespace

Space::Space(Runtime runtime, std::string directory, std::uint64_t most_kept_free)
    : runtime_{runtime}, directory_{std::move(directory)}, most_kept_free_{most_kept_free}, timer_{runtime.clock} {
  adopt(runtime_.disk.space(directory_));
}

Status Space::check(Need need) {
  if (left() >= (need == Need::records ? floor_ : floor_ / 2)) [[likely]]
    return {};
  return fail(ErrorCode::kafka_storage_error,
              fmt::format("the broker's disk has {} free, and keeps {} for itself", size_in_words(left()),
                          size_in_words(floor_)),
              "delete or trim topics, shorten their retention, or free other space");
}

void Space::spend(std::uint64_t bytes) {
  spent_ += bytes;
  if (spent_ > std::max(usable_ - std::min(usable_, floor_), floor_ / 2) / parts_of_the_room) return measure();
  if (!timer_.pending()) timer_.after(measuring_interval, [this] { measure(); });
}

void Space::measure() {
  if (std::exchange(measuring_, true)) return;
  runtime_.workers.run(
      Workers::Lane::compute, [&disk = runtime_.disk, path = directory_] { return disk.space(path); },
      lifetime_.guard([this, counted = spent_](const Result<Disk::Space>& space) {
        measuring_ = false;
        spent_ -= counted;
        adopt(space);
      }));
}

// A file system that does not tell is taken to have room.
void Space::adopt(const Result<Disk::Space>& space) {
  const bool tells = space && space->total > 0;
  floor_ = tells ? std::min(most_kept_free_, space->total / 10) : 0;
  usable_ = tells ? space->usable : std::numeric_limits<std::uint64_t>::max();
  const bool is_low = left() < floor_;
  if (is_low) timer_.after(measuring_interval, [this] { measure(); });
  if (std::exchange(was_low_, is_low) == is_low) return;
  if (is_low) return runtime_.logger.warn("refusing records: {}", check(Need::records).error());
  runtime_.logger.info("taking records again: {} has {} free", directory_, size_in_words(left()));
}

}  // namespace klog::log
