#include "cmd/stop_watcher.h"

#include <array>
#include <cerrno>
#include <csignal>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/assert.h"
#include "cmd/output.h"

namespace klog::cmd {
namespace {

// A signal handler may do next to nothing, so it passes the signal's number down this pipe.
std::array<int, 2> signal_pipe{-1, -1};
constexpr int watcher_destroyed = 0;
std::atomic<int> last_signal = 0;

// Programs such as timeout(1) send one signal twice, to the process and to its group. That is not asking twice.
constexpr Duration echo_window = 250ms;

void pass_on_signal(int signal) {
  const int saved_errno = errno;
  last_signal = signal;
  const auto byte = static_cast<char>(signal);
  [[maybe_unused]] const ssize_t written = ::write(signal_pipe[1], &byte, 1);
  errno = saved_errno;
}

void handle_stop_signals(void (*handler)(int)) {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, handler);
}

}  // namespace

StopWatcher::StopWatcher(Callback<> on_stop, Options options) : on_stop_{std::move(on_stop)}, options_{options} {
  KLOG_ASSERT(signal_pipe[0] < 0);
  const int opened = ::pipe2(signal_pipe.data(), O_CLOEXEC);
  KLOG_ASSERT(opened == 0, errno);
  handle_stop_signals(pass_on_signal);
  thread_ = std::thread{[this] { watch(); }};
}

StopWatcher::~StopWatcher() {
  // A command that was stopped is on its way out with a report, which an echo of the signal must not cut short.
  handle_stop_signals(exit_status() ? SIG_IGN : SIG_DFL);
  pass_on_signal(watcher_destroyed);
  thread_.join();
  for (int& end : signal_pipe) ::close(std::exchange(end, -1));
}

std::optional<int> StopWatcher::exit_status() const {
  const int status = exit_status_;
  if (status >= 0) return status;
  return signalled() ? std::optional{exit_on_signal(last_signal)} : std::nullopt;
}

bool StopWatcher::signalled() { return last_signal != watcher_destroyed; }

void StopWatcher::watch() {
  // With no events asked for, poll() still tells of a pipe that has lost its reader.
  std::array<pollfd, 2> sources{
      {{.fd = signal_pipe[0], .events = POLLIN}, {.fd = options_.watch_stdout ? STDOUT_FILENO : -1}}};
  std::optional<Instant> last_stop;
  for (int stops = 0;;) {
    const bool timed = stops >= options_.stops_before_grace && options_.grace != forever;
    const int ready = ::poll(sources.data(), sources.size(), timed ? static_cast<int>(to_millis(options_.grace)) : -1);
    if (ready < 0) continue;
    if (ready == 0) ::_exit(exit_status_);

    int status = exit_done;
    if (char signal = 0; sources[0].revents != 0 && ::read(signal_pipe[0], &signal, 1) == 1) {
      if (signal == watcher_destroyed) return;
      status = exit_on_signal(signal);
    }
    sources[1].fd = -1;
    const Instant now = std::chrono::steady_clock::now();
    if (last_stop && now - *last_stop < echo_window) continue;
    if (!last_stop) exit_status_ = status;
    last_stop = now;
    ++stops;
    on_stop_();
  }
}

}  // namespace klog::cmd
