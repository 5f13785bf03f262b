#include "runtime/posix/backlog.h"

#include <algorithm>

namespace klog::posix {

Backlog::Share::Share(Backlog& backlog, Callback<> evict)
    : backlog_{backlog}, evict_{std::move(evict)}, place_{backlog.shares_.insert(backlog.shares_.end(), this)} {}

Backlog::Share::~Share() {
  backlog_.total_ -= held_;
  backlog_.shares_.erase(place_);
}

void Backlog::Share::hold(std::size_t bytes) {
  if (held_ == 0) note_progress();  // It was idle, not stalled.
  backlog_.total_ += bytes - std::exchange(held_, bytes);
  if (backlog_.total_ > backlog_.limit_) backlog_.trim_.request();
}

void Backlog::trim() {
  while (total_ > limit_) {
    Share& stalest = **std::ranges::find_if(shares_, [](const Share* share) { return share->held_ > 0; });
    if (stalest.held_ == total_) return;  // One connection has limits of its own.
    total_ -= std::exchange(stalest.held_, 0);
    std::exchange(stalest.evict_, nullptr)();
  }
}

}  // namespace klog::posix
