#include "log/key_sieve.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

#include "base/random.h"

namespace klog::log {
namespace {

constexpr std::size_t pile_count = 256;
constexpr std::size_t largest_chunk = 32 << 10;

// The latest position of each key. Once it has turned a key away it takes no new one, so each is in or out for good.
class LatestByKey {
 public:
  explicit LatestByKey(std::size_t max_bytes) : max_bytes_{max_bytes}, slots_(16) {}

  // The key's position so far, which is `position` if it is new. Null if there is no room for it.
  std::uint64_t* find_or_add(std::string_view key, std::uint32_t hash, std::uint64_t position) {
    Slot& slot = probe(hash, [&](const Slot& other) {
      return other.hash == hash && std::string_view{keys_}.substr(other.key_at, other.key_size) == key;
    });
    if (slot.used()) return &slot.position;
    full_ |= count_ > 0 && keys_.size() + key.size() + slots_.size() * sizeof(Slot) > max_bytes_;
    if (full_) return nullptr;
    if (2 * count_ >= slots_.size()) {
      grow();
      return find_or_add(key, hash, position);
    }
    slot = {
        .position = position, .key_at = keys_.size(), .key_size = static_cast<std::uint32_t>(key.size()), .hash = hash};
    keys_ += key;
    ++count_;
    return &slot.position;
  }

 private:
  struct Slot {
    bool used() const { return position != UINT64_MAX; }

    std::uint64_t position = UINT64_MAX;
    std::size_t key_at = 0;
    std::uint32_t key_size = 0, hash = 0;
  };

  Slot& probe(std::uint32_t hash, auto matches) {
    for (std::size_t index = hash;; ++index) {
      Slot& slot = slots_[index & (slots_.size() - 1)];
      if (!slot.used() || matches(slot)) return slot;
    }
  }
  void grow() {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.used()) probe(slot.hash, [](const Slot&) { return false; }) = slot;
    }
  }

  std::size_t max_bytes_;
  std::vector<Slot> slots_;
  std::string keys_;
  std::size_t count_ = 0;
  bool full_ = false;
};

}  // namespace

std::uint64_t KeySieve::usual_hash(std::string_view key, std::uint64_t seed) {
  std::uint64_t hash = Random{seed ^ key.size()}.next();
  for (std::size_t at = 0; at < key.size(); at += sizeof hash) {
    std::uint64_t word = 0;
    std::memcpy(&word, key.data() + at, std::min(sizeof word, key.size() - at));
    hash = Random{hash ^ word}.next();
  }
  return hash;
}

// Of the memory, the piles' buffers get up to a quarter, a table that is doubling three quarters, and a bitmap an
// eighth once those are gone.
KeySieve::KeySieve(File& scratch, std::size_t max_bytes, std::uint64_t seed, Hash hash)
    : scratch_{scratch},
      max_bytes_{max_bytes},
      chunk_size_{std::clamp<std::size_t>(max_bytes / 8 / pile_count, 64, largest_chunk)},
      window_size_{max_bytes},
      seed_{seed},
      hash_{hash},
      piles_(pile_count, Spill{scratch, chunk_size_}) {}

Status KeySieve::add(std::string_view key) { return piles_[(hash_(key, seed_) >> 32) % pile_count].add(count_++, key); }

// Keys for which the table has no room make a new pile.
Result<bool> KeySieve::sift() {
  while (!piles_.empty() && piles_.back().empty()) piles_.pop_back();
  if (piles_.empty()) return false;
  Spill pile = std::exchange(piles_.back(), Spill{scratch_, chunk_size_});
  LatestByKey table{max_bytes_ / 4};
  KLOG_TRY(pile.drain([&](std::uint64_t position, std::string_view key) -> Status {
    std::uint64_t* const latest = table.find_or_add(key, static_cast<std::uint32_t>(hash_(key, seed_)), position);
    if (latest == nullptr) return piles_.back().add(position, key);
    return *latest == position ? Status{} : note_superseded(std::exchange(*latest, position));
  }));
  return true;
}

Status KeySieve::note_superseded(std::uint64_t position) {
  while (superseded_.size() <= position / window_size_) superseded_.emplace_back(scratch_, chunk_size_);
  return superseded_[position / window_size_].add(position % window_size_);
}

Result<bool> KeySieve::is_superseded(std::uint64_t position) {
  const std::uint64_t window = position / window_size_;
  if (window >= superseded_.size()) return false;
  if (window != window_) {
    KLOG_ASSERT(window > window_ && position < count_, position, count_);
    window_ = window;
    bitmap_.assign(std::min(window_size_, count_), false);
    KLOG_TRY(superseded_[window].drain([this](std::uint64_t bit, std::string_view) {
      bitmap_[bit] = true;
      return Status{};
    }));
  }
  return bool{bitmap_[position % window_size_]};
}

}  // namespace klog::log
