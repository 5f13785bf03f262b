#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "log/compaction.h"
#include "log/log.h"

namespace klog::log {

// Compacts the logs of a Store, one at a time. It chooses the log, opens every file, and swaps the new segments in.
// A Compaction does the reading and writing on the cleaner's lane, one segment a job. See docs/cleaning.md.
// Threads: the loop only.
class Cleaner {
 public:
  explicit Cleaner(Context& context);
  ~Cleaner();

  // Starts a pass over the log that needs it most, unless one is under way, and has itself called again in time.
  void survey(const std::vector<Log*>& logs);
  // Gives up a pass over this log, which is about to be destroyed or closed.
  void forget(const Log& log);

 private:
  struct Pass;
  // How far a pass could go now, and how much that is worth.
  struct Prospect {
    Offset end{};
    double urgency = 0;
  };

  // cleaner_survey.cpp
  static bool close_off(Log& log, Offset end);
  static std::optional<Prospect> assess(Log& log, bool ordered);
  static Compaction::Terms terms_for(const Log& log, Offset end);

  // cleaner.cpp
  void begin(Log& log, Offset end, std::optional<Cleaning::Order> order);
  void proceed(Status (Cleaner::*step)());
  void work(std::move_only_function<Status(Compaction&)> job, Status (Cleaner::*next)());
  void await_checkpoint(Status (Cleaner::*next)());
  void watch_checkpoint();
  Result<Compaction::Source> take_source();
  Status open_scratch();
  Status scan();
  Status start_output();
  Status extend_output();
  Status swap_output();
  Status conclude();
  void discard_output();
  void end(const Status& outcome);

  Context& context_;
  std::unique_ptr<Pass> pass_;
  Timer watchdog_;
};

}  // namespace klog::log
