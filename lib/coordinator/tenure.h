#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "controller/control_plane.h"
#include "coordinator/machine.h"
#include "replication/partition.h"
#include "runtime/runtime.h"

namespace klog::coordinator {

using MachineFactory = std::function<std::unique_ptr<Machine>(Journal&)>;

// One leader epoch of one partition: it loads a machine from the log, and then writes for it.
//
// The machine always equals the log up to its end. A leader never truncates, so nothing has to be undone while the
// epoch lasts, and what is not committed is merely not shown yet. When the epoch ends the machine goes with it, and the
// next leader starts from what its own log holds.
// Threads: the loop only.
class Tenure final : public Journal {
 public:
  // Loads a short log at once, and a long one over many turns of the loop, after which it calls `on_loaded`.
  Tenure(Runtime runtime, const controller::ControlPlane& control, std::shared_ptr<replication::Partition> partition,
         const Duration& commit_timeout, const MachineFactory& make_machine, Callback<> on_loaded);
  // Whoever waits for a commit hears `not_coordinator`.
  ~Tenure() override;

  bool is_over() const { return partition_->check_leader(epoch_) != ErrorCode::none; }
  // Null while it loads.
  Machine* machine() const { return loaded_ ? machine_.get() : nullptr; }

  Status append(Bytes batch) override;
  void when_committed(Callback<ErrorCode> done) override;
  void confirm_leadership() override;
  Epoch epoch() const override { return epoch_; }

 private:
  struct Waiter {
    Offset end;
    std::int64_t roll_call;
    Instant deadline;
    Callback<ErrorCode> done;
  };

  void resume_loading();
  void load();
  Status load_some();
  Status replay(record::BatchView batch);
  void replay_appended(record::BatchView batch);
  bool may_release(const Waiter& waiter) const;
  void release_waiters();

  Runtime runtime_;
  const controller::ControlPlane& control_;
  std::shared_ptr<replication::Partition> partition_;
  Epoch epoch_;
  const Duration& commit_timeout_;
  Callback<> on_loaded_;
  Offset replayed_;
  bool loaded_ = false;
  std::int64_t roll_call_ = 0;  // The last that was called for confirm_leadership().
  std::int64_t confirmed_ = 0;
  std::deque<Waiter> waiters_;
  Timer timer_;  // For the next turn of loading, and later for the first waiter.
  Deferred release_;
  replication::Signal::Subscriber on_change_;
  Lifetime lifetime_;
  std::unique_ptr<Machine> machine_;
};

}  // namespace klog::coordinator
