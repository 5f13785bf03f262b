#pragma once

#include <deque>

#include "controller/control_plane.h"

namespace klog::broker {

// Hands out producer ids from blocks that the controller gives this run of the broker, so none is ever used twice.
// Threads: the loop only.
class ProducerIds {
 public:
  explicit ProducerIds(controller::ControlPlane& control) : control_{control} {}

  // Calls `done` at once unless the block is used up.
  void take(Callback<Result<ProducerId>> done);

 private:
  void serve();

  controller::ControlPlane& control_;
  ProducerId next_{};
  std::int32_t left_ = 0;
  bool allocating_ = false;
  std::deque<Callback<Result<ProducerId>>> waiting_;
  Lifetime lifetime_;
};

}  // namespace klog::broker
