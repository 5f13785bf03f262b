#pragma once

#include <cstddef>
#include <list>
#include <memory>

namespace klog::log {

// Bounds what many owners hold together: each has a Slot, and the least recently used slots are emptied when the
// weights add up to more than the capacity. The newest always stays. It must outlive its slots.
// Threads: the loop only.
template <class T>
class Cache {
 public:
  class Slot {
   public:
    explicit Slot(Cache& cache) : cache_{cache} {}
    Slot(const Slot&) = delete;
    Slot& operator=(const Slot&) = delete;
    ~Slot() { reset(); }

    // Null if it is empty.
    const std::shared_ptr<T>& get() {
      if (value_) cache_.slots_.splice(cache_.slots_.end(), cache_.slots_, place_);
      return value_;
    }
    void set(std::shared_ptr<T> value, std::size_t weight) {
      reset();
      while (!cache_.slots_.empty() && cache_.weight_ + weight > cache_.capacity_) cache_.slots_.front()->reset();
      value_ = std::move(value);
      weight_ = weight;
      cache_.weight_ += weight;
      place_ = cache_.slots_.insert(cache_.slots_.end(), this);
    }
    void reset() {
      if (!value_) return;
      value_.reset();
      cache_.weight_ -= weight_;
      cache_.slots_.erase(place_);
    }

   private:
    Cache& cache_;
    std::shared_ptr<T> value_;
    std::size_t weight_ = 0;
    typename std::list<Slot*>::iterator place_;
  };

  explicit Cache(std::size_t capacity) : capacity_{capacity} {}

 private:
  std::size_t capacity_;
  std::size_t weight_ = 0;
  std::list<Slot*> slots_;
};

}  // namespace klog::log
