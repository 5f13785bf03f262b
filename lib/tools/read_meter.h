#pragma once

#include <map>
#include <mutex>
#include <span>

#include "client/consumer.h"
#include "text/progress.h"

namespace klog::tools {

// How far a read has come, by the offsets that it has passed. It is told of whole fetches, never of single records.
// Threads: any.
class ReadMeter {
 public:
  // A read that follows the log has no whole to be a fraction of, unless it stops after `count` records.
  ReadMeter(bool has_end, std::optional<std::int64_t> count) : has_end_{has_end}, count_{count} {}

  // Adds to what is to be read. A partition that is not announced counts from its first fetch on.
  void expect(std::span<const client::Assignment> assignments);
  void passed(const client::Fetched& fetched);
  text::Reading reading() const;

 private:
  struct Remainder {
    Offset position{}, end{};
  };

  const bool has_end_;
  const std::optional<std::int64_t> count_;
  mutable std::mutex mutex_;  // For what follows.
  std::map<TopicPartition, Remainder> remainders_;
  std::int64_t records_ = 0;
  std::int64_t offsets_passed_ = 0, offsets_in_all_ = 0;
};

}  // namespace klog::tools
