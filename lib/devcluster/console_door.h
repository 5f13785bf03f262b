#pragma once

#include <sys/types.h>

#include "devcluster/layout.h"
#include "devcluster/system.h"

namespace klog::devcluster {

// The console's port, in the supervisor. The console is a process that starts when somebody connects and ends when
// nobody asks any more, so it costs nothing while it is closed.
class ConsoleDoor {
 public:
  // The hidden command that is run, with the number of the listening socket.
  static constexpr const char* command = "__console";

  static Result<ConsoleDoor> open(const Layout& layout);

  int descriptor() const { return listener_.get(); }
  // To be polled. It is negative while the console runs, which poll() passes over.
  int bell() const { return console_ ? -1 : listener_.get(); }
  void answer_bell();
  // After SIGCHLD.
  void reap();
  // Returns when the console is gone, and the port free.
  void close();

 private:
  void turn_one_away() const;

  Descriptor listener_;
  std::string log_path_;
  std::optional<pid_t> console_;
};

}  // namespace klog::devcluster
