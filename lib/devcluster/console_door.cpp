#include "devcluster/console_door.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "devcluster/process.h"
#include "runtime/posix/tcp.h"

namespace klog::devcluster {

Result<ConsoleDoor> ConsoleDoor::open(const Layout& layout) {
  posix::ListeningSocket socket = KLOG_TRY(posix::open_listening_socket(layout.console_listener()));
  ConsoleDoor door;
  door.listener_ = std::move(socket.descriptor);
  door.log_path_ = layout.console_log();
  return door;
}

void ConsoleDoor::answer_bell() {
  const Descriptor log = open_path(log_path_, O_WRONLY | O_CREAT | O_TRUNC).value_or(Descriptor{});
  const Result<pid_t> pid = spawn_klog({command, std::to_string(listener_.get())}, log, listener_);
  if (pid) console_ = *pid;
  if (!pid) turn_one_away();
}

void ConsoleDoor::reap() {
  int wait_status = 0;
  if (!console_ || ::waitpid(*console_, &wait_status, WNOHANG) <= 0) return;
  console_.reset();
  if (wait_status != 0) turn_one_away();
}

void ConsoleDoor::close() {
  if (console_ && ::kill(*console_, SIGKILL) == 0) ::waitpid(*console_, nullptr, 0);
  listener_ = Descriptor{};
}

// Otherwise a console that cannot start would be started for the same visitor again and again.
void ConsoleDoor::turn_one_away() const { const Descriptor visitor{::accept(listener_.get(), nullptr, nullptr)}; }

}  // namespace klog::devcluster
