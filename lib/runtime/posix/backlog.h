#pragma once

#include <list>

#include "runtime/clock.h"

namespace klog::posix {

// Bounds the memory that all connections together hold in frames that are half received or not yet sent. Past the
// limit, those that have gone longest without finishing a frame are closed. Refusing the newest would let peers that
// stall keep the others out.
// Threads: the loop only.
class Backlog {
 public:
  // One connection's part.
  class Share {
   public:
    // `evict` is called at most once, at the end of a turn, and may destroy the share.
    Share(Backlog& backlog, Callback<> evict);
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share();

    void hold(std::size_t bytes);
    void note_progress() { backlog_.shares_.splice(backlog_.shares_.end(), backlog_.shares_, place_); }

   private:
    friend class Backlog;

    Backlog& backlog_;
    Callback<> evict_;
    std::list<Share*>::iterator place_;
    std::size_t held_ = 0;
  };

  static constexpr std::size_t default_limit = std::size_t{1} << 30;

  explicit Backlog(Clock& clock, std::size_t limit = default_limit) : limit_{limit}, trim_{clock, [this] { trim(); }} {}

 private:
  void trim();

  std::size_t limit_;
  std::size_t total_ = 0;
  std::list<Share*> shares_;  // The longest without progress is first.
  Deferred trim_;
};

}  // namespace klog::posix
