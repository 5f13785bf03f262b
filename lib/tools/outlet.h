// Where the records of `klog consume` go: to its output, or through a command.
#pragma once

#include <functional>
#include <memory>

#include "client/group_consumer.h"
#include "tools/consume_run.h"

namespace klog::tools {

// How an outlet tells its progress. Either may be empty.
struct Progress {
  // No record below `next` goes out until this has succeeded. Its error ends take().
  std::function<Status(const TopicPartition&, Offset next)> claim;
  // All below `next` has gone out, or was filtered. It is called on any thread, in order, and must not wait.
  std::function<void(const TopicPartition&, Offset next)> done;
};

// Threads: one caller.
class Outlet {
 public:
  virtual ~Outlet() = default;

  // Takes the records that pass the job's filter, up to its count.
  virtual Status take(const client::Fetched& fetched, const text::Origin& origin) = 0;
  // Whether it has taken the job's count.
  virtual bool full() const = 0;

  // The rest matters where records go out after take() has returned.

  // Whether some have not yet. It fails once one has failed.
  virtual Result<bool> busy() { return false; }
  // Returns when one more has gone out or failed, or none is under way.
  virtual void await_progress() {}
  // Returns when no record of these partitions is under way, and none will be.
  virtual void release(const client::Revoked&) {}
  // Waits for the records that were taken: after an interruption or a failure, for as few as leaves no gap.
  virtual Status finish() { return {}; }
};

// While an outlet is busy, no wait for records is longer than this, so that its failure is noticed.
inline constexpr Duration busy_poll_limit = 50ms;

// The first failure, or else an interruption.
Status gravest(Status first, Status second);

// The one that the job asks for. The job and the thread must outlive an outlet.
std::unique_ptr<Outlet> make_outlet(client::LoopThread& thread, ConsumeJob& job, Progress progress);
std::unique_ptr<Outlet> printing_outlet(ConsumeJob& job, Progress progress);
std::unique_ptr<Outlet> command_outlet(client::LoopThread& thread, const ConsumeJob& job, Progress progress);

}  // namespace klog::tools
