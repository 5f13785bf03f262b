#pragma once

#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "base/bytes.h"
#include "client/offsets.h"
#include "client/settings.h"
#include "record/record.h"
#include "runtime/runtime.h"

namespace klog::client {

struct Assignment {
  TopicPartition partition;
  std::variant<Earliest, Latest, Offset> start;
  std::optional<Offset> end;  // Exclusive. Without one, the consumer follows the log.
  bool tell_start = false;    // If the start has to be looked up, poll() first gives it, with no records.
};

// Some records of one partition, in order. They are views, valid for as long as this lives, on any thread.
struct Fetched {
  TopicPartition partition;
  std::vector<record::Record> records;  // Empty where the position only passed markers, gaps or aborted records.
  Offset next{};                        // The position after these.
  Offset log_end{};                     // Where the readable log ended when they were fetched.
  std::vector<Bytes> buffers;           // What the records point into.
};

// Reads assigned partitions from their leaders, fetching ahead of poll() by up to `prefetch_bytes`.
// Threads: the loop only. `on_ready` never runs inside a call of ours, and must not destroy the consumer.
class Consumer {
 public:
  // `on_ready` says that poll() or finished() may have news. It comes again only for newer news, so poll until empty.
  Consumer(Runtime runtime, Settings settings, Callback<> on_ready);
  ~Consumer();

  // Replaces the assignment, and drops what was fetched for the old one.
  void assign(std::vector<Assignment> assignments);
  // These two leave the other partitions as they are. Adding one that is assigned already does nothing.
  void add(std::vector<Assignment> assignments);
  void remove(const std::set<TopicPartition>& partitions);

  // The next records, or nothing if none are here yet. Partitions take turns.
  // An error is about one partition, which is then read no further: it does not exist, is damaged, has lost the
  // position under OffsetReset::fail, or could not be read for `timeout`.
  Result<std::optional<Fetched>> poll();

  // The offset after what poll() has given. Nothing until the start is known.
  std::optional<Offset> position(const TopicPartition& partition) const;
  // Why each partition that cannot be read at the moment cannot.
  std::vector<Error> obstacles() const;
  // Whether poll() has given every partition's records up to its end, or its error.
  bool finished() const;

 private:
  class Engine;
  std::unique_ptr<Engine> engine_;
};

}  // namespace klog::client
