#pragma once

#include <csignal>
#include <map>
#include <thread>

#include "base/callback.h"
#include "runtime/posix/poller.h"

namespace klog::posix {

// Turns signals into calls on the loop, whichever thread they interrupt. Destruction restores what they did before.
// A signal belongs to one loop at a time.
// Threads: the loop only.
class Signals {
 public:
  explicit Signals(Poller& poller);
  ~Signals();

  void handle(int signal, Callback<> handler);

 private:
  struct Pipe {
    Descriptor out, in;
  };
  struct Handler {
    std::shared_ptr<Callback<>> call;  // Shared with the running call, which may replace it.
    struct sigaction previous;
  };

  static Pipe make_pipe();
  void deliver();

  Pipe pipe_;
  Watch watch_;
  std::map<int, Handler> handlers_;
};

// A write to a closed pipe or socket fails instead of ending the process. Programs that we start do not inherit this.
void survive_broken_pipes();

// A thread that no signal interrupts. Linux shows the first 15 characters of its name.
std::thread start_quiet_thread(const char* name, Callback<> body);

}  // namespace klog::posix
