#pragma once

#include "client/channel.h"
#include "client/loop_thread.h"
#include "console/picture.h"
#include "devcluster/home.h"

namespace klog::console {

// Keeps a Picture up to date, by asking each broker twice a second. One that hangs holds up no other.
// Threads: any. It asks on a thread of its own.
class Watcher {
 public:
  // Returns once the brokers have answered for the first time, or have had a moment to.
  Watcher(devcluster::Home home, client::Settings settings);
  ~Watcher();

  auto look(auto at) {
    const auto held = thread_.lock();
    return at(std::as_const(picture_));
  }

 private:
  void tick();
  void ask_activity(NodeId broker);
  void ask_metadata(const devcluster::ClusterStatus& status);
  // One question of each kind is under way at a time. `take` runs under the lock.
  template <class Request>
  void ask(NodeId broker, Request request, auto take);

  devcluster::Home home_;
  client::Settings settings_;
  client::LoopThread thread_;

  // Under the thread's lock.
  Picture picture_;
  std::set<std::pair<NodeId, std::int16_t>> under_way_;

  // The thread's own.
  std::map<NodeId, client::Channel> channels_;
  std::optional<Timer> timer_;
  NodeId informant_{1};  // Who is asked for the metadata, until it fails.
  std::int64_t ticks_ = 0;
};

}  // namespace klog::console
