#pragma once

#include <functional>

#include <sys/types.h>

#include "devcluster/system.h"

namespace klog::devcluster {

// A process that tidies up when this object is destroyed or this process dies, even by SIGKILL. It has a session of its
// own, so no signal to our process group reaches it.
// Threads: the process must have only one when it starts one.
class Sweeper {
 public:
  static Result<Sweeper> start(const std::function<void()>& sweep);

  Sweeper(Sweeper&&) = default;
  Sweeper& operator=(Sweeper&&) = delete;
  ~Sweeper();

  // Ends it with nothing done.
  void dismiss();

 private:
  Sweeper(pid_t process, Descriptor socket) : process_{process}, socket_{std::move(socket)} {}

  pid_t process_;
  Descriptor socket_;
};

}  // namespace klog::devcluster
