#include "cmd/progress_bar.h"

#include <condition_variable>
#include <mutex>

#include <sys/stat.h>
#include <unistd.h>

#include "cmd/output.h"
#include "cmd/terminal.h"

namespace klog::cmd {
namespace {

constexpr Duration bar_delay = 500ms;
constexpr Duration bar_interval = 100ms;

// A job in the background must not write over the shell's prompt.
bool in_background() {
  const pid_t foreground = ::tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != ::getpgrp();
}

void animate(const std::stop_token& stop, const std::function<text::Reading()>& read) {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  std::condition_variable_any stopped;
  text::ProgressLine line;
  const Instant start = std::chrono::steady_clock::now();
  do {
    const Instant now = std::chrono::steady_clock::now();
    const text::Reading reading = read();
    line.observe(now, reading);
    if (now - start < bar_delay || reading.activity.empty() || in_background()) continue;
    // The echo of a Ctrl-C has to fit as well: a line that has wrapped cannot be erased.
    const std::size_t width = std::max<std::size_t>(terminal_width(STDERR_FILENO).value_or(0), 4) - 3;
    show_status(line.draw(width, terminal_is_unicode()));
  } while (!stopped.wait_for(lock, stop, bar_interval, [&] { return stop.stop_requested(); }));
  show_status("");
}

}  // namespace

bool may_show_progress(const Arguments& args) {
  return takes_escapes(STDERR_FILENO) && !args.has(no_progress_flag.name());
}

bool stdout_may_reach_screen() {
  struct stat facts{};
  return stdout_is_terminal() || ::fstat(STDOUT_FILENO, &facts) != 0 || S_ISFIFO(facts.st_mode) ||
         S_ISSOCK(facts.st_mode);
}

ProgressBar::ProgressBar(bool shown, std::function<text::Reading()> read) {
  if (shown) thread_ = std::jthread{animate, std::move(read)};
}

}  // namespace klog::cmd
