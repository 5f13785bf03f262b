#pragma once

#include <map>
#include <memory>

#include "log/log.h"

namespace klog::log {

// Reads all of a Store's segments, slowly and again and again, so that damage is found while another replica still has
// a good copy. The first pass starts soon after the Store opens.
// Threads: the loop only.
class Scrubber {
 public:
  using Logs = std::map<LogKey, std::unique_ptr<Log>>;

  // Both outlive it.
  Scrubber(Context& context, const Logs& logs);

 private:
  void begin_pass();
  void step();
  void check(Log& log, Segment& segment);
  void skip_log();
  void rest_after(std::uint64_t bytes);

  Context& context_;
  const Logs& logs_;
  // Where it goes on. A place in a file holds only until the log's segments are rewritten or cut back.
  LogKey key_;
  Offset next_{}, end_{};  // The end is that of when it came to the log, so a busy one cannot keep it.
  std::uint64_t position_ = 0;
  std::string path_;
  std::weak_ptr<const void> log_;
  std::uint64_t generation_ = 0;
  Timer timer_;
  Lifetime lifetime_;
};

}  // namespace klog::log
