#include "broker/producer_ids.h"

namespace klog::broker {

void ProducerIds::take(Callback<Result<ProducerId>> done) {
  waiting_.push_back(std::move(done));
  serve();
}

void ProducerIds::serve() {
  for (; left_ > 0 && !waiting_.empty(); --left_, waiting_.pop_front()) {
    waiting_.front()(std::exchange(next_, successor(next_)));
  }
  if (waiting_.empty() || std::exchange(allocating_, true)) return;

  control_.call(controller::AllocateProducerIds{}, 5s,
                lifetime_.guard([this](const Result<controller::AllocateProducerIds::Response>& block) {
                  allocating_ = false;
                  if (!block) {
                    for (auto& done : std::exchange(waiting_, {})) done(fail(block.error()));
                    return;
                  }
                  next_ = block->first;
                  left_ = block->count;
                  serve();
                }));
}

}  // namespace klog::broker
