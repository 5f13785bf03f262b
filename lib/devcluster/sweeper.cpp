#include "devcluster/sweeper.h"

#include <array>

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "devcluster/process.h"

namespace klog::devcluster {
namespace {

// False if the other end was closed instead.
bool await_byte(const Descriptor& socket) {
  char byte = 0;
  return posix::uninterrupted([&] { return ::read(socket.get(), &byte, 1); }) == 1;
}

}  // namespace

Result<Sweeper> Sweeper::start(const std::function<void()>& sweep) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return system_failure("make a socket");
  Descriptor our_end{ends[0]}, its_end{ends[1]};
  const pid_t pid = ::fork();
  if (pid < 0) return system_failure("start a process");
  if (pid == 0) {
    block_signals({SIGINT, SIGTERM, SIGHUP});  // Whoever ends every klog at once still wants the files gone.
    become_daemon({its_end.get()});
    ::send(its_end.get(), "", 1, MSG_NOSIGNAL);
    if (!await_byte(its_end)) sweep();
    ::_exit(0);
  }
  its_end = Descriptor{};
  await_byte(our_end);  // Until it has left our process group, it could die with us.
  return Sweeper{pid, std::move(our_end)};
}

Sweeper::~Sweeper() {
  if (!socket_) return;
  ::shutdown(socket_.get(), SHUT_WR);
  posix::uninterrupted([&] { return ::waitpid(process_, nullptr, 0); });
}

void Sweeper::dismiss() { ::send(socket_.get(), "", 1, MSG_NOSIGNAL); }

}  // namespace klog::devcluster
