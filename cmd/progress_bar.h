#pragma once

#include <functional>
#include <thread>

#include "cmd/command.h"
#include "text/progress.h"

namespace klog::cmd {

inline constexpr Flag no_progress_flag{"--no-progress", "", "Draw no progress bar on the terminal"};

// Whether stderr can show a bar, and --no-progress does not forbid it.
bool may_show_progress(const Arguments& args);

// Whether what is written to stdout may end up on the screen, where it would run into a bar: it is a terminal or a
// pipe.
bool stdout_may_reach_screen();

// While it lives, the last line of stderr shows how far a job has come, once that has taken a moment.
// Threads: `read` is called a few times a second on a thread of the bar's, so the job itself only counts.
class ProgressBar {
 public:
  // It does nothing unless `shown`.
  ProgressBar(bool shown, std::function<text::Reading()> read);

 private:
  std::jthread thread_;
};

// Runs `job` under a bar of its progress(), which is gone before the outcome is printed.
auto run_with_progress(auto& job, bool shown) {
  const ProgressBar bar{shown, [&job] { return job.progress(); }};
  return job.run();
}

}  // namespace klog::cmd
