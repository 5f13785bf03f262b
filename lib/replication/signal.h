#pragma once

#include <memory>
#include <vector>

#include "base/callback.h"

namespace klog::replication {

// Tells subscribers that something has changed. They only take note, and act later in the loop's turn.
class Signal {
 public:
  // One may serve many signals. Dropping it unsubscribes from all.
  using Subscriber = std::shared_ptr<Callback<>>;

  void subscribe(const Subscriber& subscriber) {
    // Long polls come and go on a quiet partition, so the departed are swept out whenever the list would grow.
    if (subscribers_.size() == subscribers_.capacity()) sweep();
    subscribers_.push_back(subscriber);
  }

  void notify() {
    sweep();
    for (const auto& subscriber : subscribers_) (*subscriber.lock())();
  }

 private:
  void sweep() {
    std::erase_if(subscribers_, [](const auto& subscriber) { return subscriber.expired(); });
  }

  std::vector<std::weak_ptr<Callback<>>> subscribers_;
};

}  // namespace klog::replication
