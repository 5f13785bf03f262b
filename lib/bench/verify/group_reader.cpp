#include "bench/verify/group_reader.h"

namespace klog::bench {

GroupReader::GroupReader(Runtime runtime, client::Settings settings, History& history, std::uint64_t seed)
    : runtime_{runtime}, settings_{std::move(settings)}, history_{history}, random_{seed} {
  join();
}

void GroupReader::stop() {
  stopped_ = true;
  leave();
}

void GroupReader::join() {
  member_ = true;
  leaving_ = false;
  consumer_.emplace(runtime_, settings_, [this] { read(); });
  consumer_->subscribe({.topics = {history_.topic()}});
  timer_.after(from_millis(random_.between(3'000, 15'000)), [this] { leave(); });
}

void GroupReader::read() {
  while (!leaving_) {
    const Result<std::optional<client::GroupEvent>> event = consumer_->poll();
    if (!event) {
      history_.failed_to_read(event.error());
      return leave();
    }
    if (!*event) return;
    if (const auto* fetched = std::get_if<client::Fetched>(&**event)) history_.consumed(*fetched);
  }
}

void GroupReader::leave() {
  timer_.cancel();
  if (std::exchange(leaving_, true)) return;
  consumer_->close([this](const Status&) {
    member_ = false;
    if (!stopped_) timer_.after(from_millis(random_.between(50, 500)), [this] { join(); });
  });
}

}  // namespace klog::bench
