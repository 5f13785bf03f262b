#pragma once

#include <atomic>
#include <optional>
#include <thread>

#include "base/callback.h"
#include "base/time.h"

namespace klog::cmd {

// While it lives, SIGINT and SIGTERM ask a command to stop instead of ending the process. One may exist at a time.
// Threads: `on_stop` runs on a thread of the watcher's, for each signal, and may take locks.
class StopWatcher {
 public:
  struct Options {
    bool watch_stdout = false;  // Also stop when the reader of stdout has gone, even if nothing is being written.
    Duration grace = forever;   // If the watcher still exists this long after a stop, it ends the process.
    int stops_before_grace = 1;
  };

  explicit StopWatcher(Callback<> on_stop) : StopWatcher{std::move(on_stop), Options{}} {}
  StopWatcher(Callback<> on_stop, Options options);
  ~StopWatcher();

  // Once a stop has come: 128 plus the signal's number, or 0 for a closed stdout.
  std::optional<int> exit_status() const;
  // Whether a signal has come. It is true at once, while the watcher's thread may not have woken yet.
  static bool signalled();

 private:
  void watch();

  Callback<> on_stop_;
  Options options_;
  std::atomic<int> exit_status_ = -1;
  std::thread thread_;
};

}  // namespace klog::cmd
