// The process that owns a dev cluster's brokers. It starts and signals them when told to, keeps their faults, notes how
// they end, and otherwise sleeps. It never restarts one by itself, and they all die with it.
#pragma once

#include <sys/types.h>

#include "devcluster/home.h"

namespace klog::devcluster {

struct Charge {
  Home home;
  Layout layout;
  Descriptor home_lock, directory_lock;
  std::vector<Descriptor> port_claims;
  bool temporary = false;  // Its data goes with the command that started it, so it needs no orderly shutdown.
};

// The starting command's hold on a supervisor. Unless released, its end shuts the cluster down, and so does the death
// of the command.
class Leash {
 public:
  Leash(pid_t supervisor, Descriptor socket) : supervisor_{supervisor}, socket_{std::move(socket)} {}

  pid_t supervisor() const { return supervisor_; }
  // Lets the cluster outlive this process.
  void release();

 private:
  pid_t supervisor_;
  Descriptor socket_;
};

// Forks the supervisor, which starts every broker. Orders can be sent at once. The process must have one thread.
Result<Leash> start_supervisor(Charge charge);

}  // namespace klog::devcluster
