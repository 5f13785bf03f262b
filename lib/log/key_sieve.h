#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string_view>
#include <vector>

#include "log/spill.h"

namespace klog::log {

// Finds the records that a later one with the same key supersedes, in bounded memory and time linear in their number.
//
// Keys are dealt by hash into piles, which spill to a scratch file. Each pile then goes through a table of its own,
// small enough for the processor's cache, that compares whole keys: a hash decides where a key is looked for and never
// whether two are equal. The losers are dealt again, by position, and come back as one bitmap at a time.
// Threads: any one.
class KeySieve {
 public:
  using Hash = std::uint64_t (*)(std::string_view key, std::uint64_t seed);
  static std::uint64_t usual_hash(std::string_view key, std::uint64_t seed);

  // `scratch` must outlive it. Clients that knew `seed` could choose keys that collide, which would only slow it.
  KeySieve(File& scratch, std::size_t max_bytes, std::uint64_t seed, Hash hash = usual_hash);

  // First, every key in the order of the log. A record's position is the count() before it.
  Status add(std::string_view key);
  std::uint64_t count() const { return count_; }
  // Then this, until it says false. Each call does a small share of the work.
  Result<bool> sift();
  // Then this, for positions that never go back.
  Result<bool> is_superseded(std::uint64_t position);

 private:
  Status note_superseded(std::uint64_t position);

  File& scratch_;
  std::size_t max_bytes_, chunk_size_;
  std::uint64_t window_size_;  // In positions.
  std::uint64_t seed_;
  Hash hash_;
  std::uint64_t count_ = 0;
  std::vector<Spill> piles_;
  std::deque<Spill> superseded_;  // By window.
  std::optional<std::uint64_t> window_;
  std::vector<bool> bitmap_;
};

}  // namespace klog::log
