#pragma once

#include <list>
#include <map>
#include <optional>
#include <vector>

#include "base/callback.h"
#include "base/result.h"
#include "base/time.h"

namespace klog::tiered {

// Downloads that are under way, done or failed. Of those that have ended, the least recently used go when the weights
// pass the capacity, and the newest always stays. A failure counts for a moment only, and is then tried again.
// Threads: the loop only.
template <class Key, class Value>
class Shelf {
 public:
  struct Item {
    std::optional<Result<Value>> outcome;  // Empty while it is under way.
    std::vector<Callback<>> waiters;
    // Nobody should wait from then on. That is at once after a failure, so that a client sees one unbroken outage.
    Instant overdue_at;

    // The shelf's own.
    std::size_t weight = 0;
    bool unread = true;
    Instant settled_at;
    std::list<Key>::iterator place;
  };

  explicit Shelf(std::size_t capacity) : capacity_{capacity} {}

  // Null if it has to be downloaded. An item lasts until the next call that is not this one.
  Item* find(const Key& key, Instant now) {
    const auto found = items_.find(key);
    if (found == items_.end()) return nullptr;
    Item& item = found->second;
    return !item.outcome || *item.outcome || now - item.settled_at < failure_lasts ? &item : nullptr;
  }
  // Notes that an item which has ended is of use.
  void touch(Item& item) {
    order_.splice(order_.end(), order_, item.place);
    if (std::exchange(item.unread, false)) unread_ -= item.weight;
  }

  Item& expect(const Key& key, std::size_t weight, Instant now) {
    const bool has_failed = items_.contains(key);
    if (has_failed) drop(key);
    Item& item = items_[key];
    item.overdue_at = has_failed ? now : now + patience;
    unread_ += item.weight = weight;
    return item;
  }
  // Gives the waiters, to be called.
  std::vector<Callback<>> settle(const Key& key, Result<Value> outcome, std::size_t weight, Instant now) {
    while (!order_.empty() && weight_ + weight > capacity_) drop(Key{order_.front()});
    Item& item = items_.at(key);
    unread_ = unread_ - item.weight + weight;
    weight_ += item.weight = weight;
    item.outcome = std::move(outcome);
    item.settled_at = now;
    item.place = order_.insert(order_.end(), key);
    return std::exchange(item.waiters, {});
  }
  // Drops all that have ended.
  void clear() {
    while (!order_.empty()) drop(Key{order_.front()});
  }

  // Whether so much more could come ahead of need, and not push out what has come and is still unread.
  bool has_room_ahead(std::size_t weight) const { return unread_ + weight <= capacity_ / 2; }

 private:
  static constexpr Duration failure_lasts = 500ms, patience = 2s;

  void drop(const Key& key) {
    const auto node = items_.extract(key);
    weight_ -= node.mapped().weight;
    if (node.mapped().unread) unread_ -= node.mapped().weight;
    order_.erase(node.mapped().place);
  }

  std::size_t capacity_, weight_ = 0, unread_ = 0;
  std::map<Key, Item> items_;
  std::list<Key> order_;
};

}  // namespace klog::tiered
