#include "sim/cluster/node.h"

namespace klog::sim {

replication::Partition* Node::replica(metadata::PartitionKey key) const {
  return broker_ && broker_->replicas() ? broker_->replicas()->find(key).get() : nullptr;
}

void Node::start() {
  if (broker_) return;
  ++run_;
  host_.write_log(LogLevel::info, "* start");
  auto started =
      broker::Broker::start(host_.runtime(), config_,
                            {.on_fatal = [this](const Error& error) { exit(fail(error)); }, .object_store = store_});
  if (started) {
    broker_ = *std::move(started);
    return;
  }
  exit(fail(started.error()));
  reap();
}

void Node::stop() {
  if (!broker_ || std::exchange(stopping_, true)) return;
  host_.write_log(LogLevel::info, "* stop");
  broker_->stop([this](const Status& status) { exit(status); });
}

void Node::crash() {
  if (host_.running()) host_.write_log(LogLevel::info, "* crash");
  host_.crash();
  reap();
}

void Node::cut_power(Loss loss) {
  host_.write_log(LogLevel::info, "* power cut");
  host_.cut_power(loss);
  reap();
}

// What a process says after the disk has killed it does not count.
void Node::exit(const Status& status) {
  if (!host_.running() || std::exchange(exiting_, true)) return;
  host_.write_log(LogLevel::info, status ? "* exit" : fmt::format("* exit: {}", status.error()));
  if (!status) failure_ = status.error();
}

void Node::reap() {
  if (host_.running() && !exiting_) return;
  broker_.reset();
  host_.crash();
  stopping_ = exiting_ = false;
}

}  // namespace klog::sim
